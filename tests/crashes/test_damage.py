"""Truncated, filtered and old cores; looping and very deep stacks; binaries that arrive after the ingest."""

import os
import shutil
from collections import defaultdict

import pytest

from demo.cores import collect_core
from tests.support.cut_cores import cuts_through_the_stack, stack_pointer
from tests.support.elf_core import Core
from tests.support.other_cpus import qemu_user_core
from tests.support import crashing_frames, gdb, inquest, inquest_json, names, sql, without_unwind_tables
from tests.support.crash_modes import MODES

CALLERS = ["null_write", "run_mode", "middle", "outer", "main"]
DECIDED_BY_THE_SIGNAL = {"null_read", "null_write", "null_memcpy", "read_only_store", "write_past_a_mapping",
                         "deliberate_trap", "plain_abort", "shrunken_file", "killed_by_child", "endless_recursion"}
SMALL_STACK = "ulimit -c unlimited; ulimit -s 256"


def addresses(case):
    return [frame["address"] for frame in crashing_frames(case) if not frame["inlined"]]


@pytest.mark.parametrize("writer", ["kernel", "gcore", "kernel-i386"])
def test_a_core_cut_at_200_lengths(crash, programs, tmp_path, writer):
    if writer == "gcore":
        gdb("-ex", "run", "-ex", f"gcore {tmp_path}/whole", "--args", programs.crasher(),
            "failed_assertion", "none", "main")
    else:
        crash("failed_assertion", program=programs.crasher(*["-m32"] * (writer != "kernel")), name="whole")
    whole, known = (tmp_path / "whole").read_bytes(), inquest_json("show", tmp_path / "whole")
    # Headers, notes and the stack lie near the two ends.
    edge = [int(1.2 ** i) + i for i in range(60)]
    lengths = {0, *edge, *(len(whole) - size for size in edge)}
    lengths |= {len(whole) * i // (201 - len(lengths)) for i in range(1, 201 - len(lengths))}
    assert len(lengths) == 200
    partial = 0
    for length in lengths:
        (tmp_path / "cut").write_bytes(whole[:length])
        case = inquest_json("show", tmp_path / "cut", status=None)
        if "error" in case:
            assert str(tmp_path / "cut") in case["error"] and ("truncated" in case["error"] or length < 4), length
            continue
        partial += 1
        assert any("truncated" in warning for warning in case["warnings"]), length
        assert case["signal"] == "SIGABRT" and case["mechanism"] in ("assertion", "abort", "unknown"), length
        assert case["site"] in (None, "failed_assertion"), length
        assert addresses(case) == addresses(known)[:len(addresses(case))], length
    print(f"{writer}: {partial} partial results, {200 - partial} errors")
    assert partial >= (10 if writer == "gcore" else 140)


@pytest.mark.parametrize("has_unwind_tables", [True, False])
@pytest.mark.parametrize("flags", [[], ["-m32"]], ids=["x86-64", "i386"])
def test_a_stack_cut_at_any_word_gives_no_stale_frame(crash, programs, tmp_path, flags, has_unwind_tables):
    program = programs.crasher(*flags)
    if not has_unwind_tables:
        program = without_unwind_tables(program, tmp_path / "bare")
    core = crash("null_write", program=program)
    known = inquest_json("show", core)
    depths = set()
    for distance, case in cuts_through_the_stack(core, stack_pointer(known), reach=640):
        found = addresses(case)
        depths.add(len(found))
        assert found == addresses(known)[:len(found)], distance
        assert found == addresses(known) or "truncated part" in case["threads"][0]["incomplete"], distance
    assert len(depths) > 1


def test_a_stored_case_stops_where_its_cut_core_did(crash, programs, tmp_path):
    # On i386, main realigns the stack, so its unwind rule reads the frame's address from memory.
    core = crash("null_write", program=programs.crasher("-m32"))
    sp = stack_pointer(inquest_json("show", core))
    checked = 0
    for distance, case in cuts_through_the_stack(core, sp, reach=640):
        if names(crashing_frames(case))[-1] != "main":
            continue
        checked += 1
        db = ["--db", tmp_path / f"{distance}.db"]
        inquest("ingest", core, *db)
        inquest("rediagnose", *db)
        stored = inquest_json("show", case["id"], *db)
        assert addresses(stored) == addresses(case), distance
        assert stored["threads"][0]["incomplete"] == case["threads"][0]["incomplete"], distance
    assert checked > 0


def test_a_return_address_that_was_cut_off_is_no_sign_of_a_wrong_stack_pointer(crash):
    core = crash("endless_recursion", limits=SMALL_STACK)
    bottom = int(inquest_json("show", core)["fault_address"], 16) + 0xFFF & ~0xFFF
    for distance, case in cuts_through_the_stack(core, bottom, reach=512):
        assert case["mechanism"] == "stack-overflow", distance


def test_a_core_cut_in_its_arguments_or_environment_gives_no_empty_ones(kernel_cores, programs, tmp_path):
    command = [str(programs.crasher()), "null_write", "none", "main"]
    core = collect_core(["env", "-i", "POD=web-7", *command], tmp_path / "core")
    whole = core.read_bytes()
    start, end = whole.rindex("\0".join(command).encode()), whole.rindex(b"POD=web-7\0") + len("POD=web-7\0")
    for length in [end, *range(end - 1, start, -3)]:
        os.truncate(core, length)
        case = inquest_json("show", core, "--env-label", "pod=POD")
        assert " ".join(command).startswith(" ".join(case["command_line"])) and all(case["command_line"]), length
        assert case["labels"].get("pod") == ("web-7" if length == end else None), length
        assert ("only part of the environment" in str(case["warnings"])) == (length < end), length


def test_a_core_cut_by_its_limit_is_not_filed_as_a_short_stack(crash, db):
    limits = "ulimit -c 100; ulimit -s 256"
    modes = ["null_write", "failed_assertion", "endless_recursion", "null_memcpy"]
    cores = [crash(mode, limits=limits) for mode in modes]
    inquest("ingest", *cores, *db)
    for _ in range(2):
        assert {(row["mechanism"], row["site"]) for row in sql(db, "SELECT mechanism, site FROM cases")} == {
            ("null-dereference", "null_write"), ("abort", None), ("stack-overflow", None), ("null-dereference", None)}
        inquest("rediagnose", *db)
    case = inquest_json("show", cores[0])
    assert "truncated part" in case["threads"][0]["incomplete"]
    assert "libc.so.6" in [module["name"] for module in case["modules"]]


@pytest.mark.parametrize("mask, frames, warning", [(0x0, 1, "coredump_filter"), (0x10, 1, "coredump_filter"),
                                                   (0x1, 5, "unproven"), (0x3F, 5, None)])
def test_coredump_filter(show, mask, frames, warning):
    case = show("null_write", limits=f"ulimit -c unlimited; echo {mask} > /proc/self/coredump_filter")
    assert case["mechanism"] == "null-dereference" and names(crashing_frames(case))[:5] == CALLERS[:frames]
    assert any(warning in text for text in case["warnings"]) if warning else case["warnings"] == []


def old_core(path):
    """Simulated: kernels before 3.7 wrote neither of these notes."""
    return Core(path).without_notes(Core.SIGNAL, Core.FILES).save(path)


@pytest.mark.parametrize("flags", [(), ("-static", "-O0")], ids=str)
def test_an_old_core_gives_the_same_answers(crash, programs, flags):
    for mode, handler in [("null_write", "none"), ("null_call", "none"), ("failed_assertion", "none"),
                          ("uncaught_error", "none"), ("endless_recursion", "none"), ("divide_by_zero", "none"),
                          ("killed_by_child", "none"), ("null_write", "reraise"), ("null_write", "abort")]:
        core = crash(mode, handler, program=programs.crasher(*flags), limits=SMALL_STACK)
        new, old = inquest_json("show", core), inquest_json("show", old_core(core))
        for field in ("mechanism", "site", "signal", "fault_address", "message", "threads", "warnings"):
            assert old[field] == new[field], (mode, handler, field)
        assert [module["build_id"] for module in old["modules"]] == [module["build_id"] for module in new["modules"]]


def test_an_old_core_without_build_ids_says_that_identity_is_unproven(crash, programs, tmp_path):
    program = shutil.copy(programs.crasher(), tmp_path / "server")
    without_headers = "ulimit -c unlimited; echo 3 > /proc/self/coredump_filter"
    core = old_core(crash("null_write", program=program, limits=without_headers))
    case = inquest_json("show", core)
    assert names(crashing_frames(case))[:5] == CALLERS
    assert any("unproven" in text and "server" in text for text in case["warnings"])
    (tmp_path / "server").unlink()
    assert inquest_json("show", core)["site"].startswith("server+0x")
    assert inquest_json("show", core, "--exe", programs.crasher())["site"] == "null_write"
    other = inquest_json("show", core, "--exe", programs.crasher("-static", "-O0"))
    assert other["site"].startswith("server+0x") and "not the build that ran" in other["warnings"][0]


def test_an_x86_core_from_qemu_is_not_taken_for_a_sent_signal(kernel_cores, programs, tmp_path):
    for mode in ("null_write", "failed_assertion"):
        core = qemu_user_core([programs.crasher(), mode, "none", "main"], tmp_path / "core", ["qemu-x86_64"])
        case = inquest_json("show", core)
        assert (case["mechanism"], case["site"]) == (MODES[mode][0], mode)


def test_a_stack_that_loops_or_is_very_deep_ends_with_a_reason(show, programs):
    thread = show("looping_stack", program=programs.crasher("-O0"))["threads"][0]
    assert len(thread["frames"]) < 12 and "loops" in thread["incomplete"]
    case = show("deep_stack", limits="ulimit -c unlimited; ulimit -s 8192")
    assert case["site"] == "null_write" and "limit, after 10,000 frames" in case["threads"][0]["incomplete"]


def diagnoses(db):
    frames = defaultdict(list)
    for frame in sql(db, "SELECT case_id, module, module_offset, function FROM frames ORDER BY case_id, level"):
        frames[frame.pop("case_id")].append(frame)
    return {case["path"].rsplit("/", 1)[1]: (case["mechanism"], frames[case["id"]])
            for case in sql(db, "SELECT id, path, mechanism FROM cases")}


@pytest.mark.parametrize("flags", [(), ("-O0",), ("-static", "-O0")], ids=str)
def test_a_binary_that_arrives_after_the_ingest(kernel_cores, programs, tmp_path, flags):
    """A static program leaves the analysis with no binary at all."""
    program = shutil.copy(programs.crasher(*flags), tmp_path / "server")
    for mode in MODES.keys() - {"unwinding_race", "skewed_return"}:
        for handler, thread in [("none", "main"), ("none", "thread"), ("reraise", "thread"), ("altstack", "main")]:
            collect_core([program, mode, handler, thread], tmp_path / "cores" / f"{mode} {handler} {thread}",
                         limits=SMALL_STACK)
    early, late = ["--db", tmp_path / "early.db"], ["--db", tmp_path / "late.db"]
    inquest("ingest", tmp_path / "cores", *early)
    (tmp_path / "server").rename(tmp_path / "elsewhere")
    inquest("ingest", tmp_path / "cores", *late)
    shutil.rmtree(tmp_path / "cores")
    known, bare = diagnoses(early), diagnoses(late)
    inquest("rediagnose", "--exe", tmp_path / "elsewhere", *late)
    wrong, exact = [], 0
    for cell, (mechanism, frames) in diagnoses(late).items():
        allowed = {known[cell][0], MODES[cell.split()[0]][1]}
        exact += bare[cell][0] == known[cell][0]
        named = {frame["function"] for frame in bare[cell][1] if frame["module"] == "server"}
        if bare[cell][0] not in allowed | {"unknown"} or named - {None, "<signal handler called>"}:
            wrong.append((cell, "without it", bare[cell][0]))
        if cell.split()[0] in DECIDED_BY_THE_SIGNAL and bare[cell][0] != known[cell][0]:
            wrong.append((cell, "needs no binary", bare[cell][0]))
        if mechanism not in allowed or frames != known[cell][1]:
            wrong.append((cell, mechanism, names(frames)[:5], names(known[cell][1])[:5]))
    print(f"without the binary, {exact} of {len(known)} mechanisms are exact")
    assert not wrong, "\n".join(map(str, wrong))
