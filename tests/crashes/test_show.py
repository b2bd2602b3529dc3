import json
import os
import shutil
from collections import Counter

import pytest

from demo.cores import collect_core
from tests.support import crashing_frames, gdb, inquest, inquest_json, names, run, sql, without_unwind_tables


@pytest.mark.parametrize("handler", ["none", "reraise", "abort", "return", "blocked", "blocked-altstack", "kill"])
def test_original_fault_is_reported_whatever_the_handler(show, handler):
    case = show("null_read", handler, "thread")
    assert (case["signal"], case["fault_address"]) == ("SIGSEGV", "0x10")
    assert names(crashing_frames(case))[:2] == ["weight_of", "null_read"]
    assert case["registers"]["rip"] == crashing_frames(case)[0]["address"]
    # A handler that only resets itself and returns causes the fault anew.
    assert any("handler" in sentence for sentence in case["evidence"]) == (handler not in ("none", "return"))


def test_address_is_computed_where_the_kernel_gives_none(show):
    assert show("wild_store")["fault_address"] == "0xdeadbeefdeadbeef"
    assert int(show("misaligned_store")["fault_address"], 16) % 16 == 1


@pytest.mark.parametrize(
    "mode, message",
    [
        ("failed_assertion", "Assertion `zero == 42' failed."),
        ("double_free", "free(): double free detected in tcache 2"),
        ("uncaught_error", "std::runtime_error: disk on fire"),
        ("uncaught_custom", "Refusal: not today"),
        ("uncaught_number", "int"),
        ("smashed_canary", "*** stack smashing detected ***: terminated"),
    ],
)
def test_messages(crash, programs, db, mode, message):
    # A static program has none of libc's debug information.
    for program in (programs.crasher(), programs.crasher("-static", "-O0")):
        core = crash(mode, program=program)
        assert inquest_json("show", core)["message"].endswith(message)
    inquest("ingest", core, *db)
    assert message in inquest("clusters", *db).stdout


@pytest.mark.parametrize(
    "mode, mechanism", [("oversized_frame", "stack-overflow"), ("wild_stack_pointer", "wild-pointer")]
)
def test_stack_pointer_far_outside_any_stack(show, mode, mechanism):
    case = show(mode, limits="ulimit -c unlimited; ulimit -s 8192")
    assert (case["mechanism"], case["site"]) == (mechanism, mode)


def test_virtual_call_through_a_freed_object_in_a_low_heap(show, programs):
    # There the mangled link can be a readable address, and the call then goes through whatever it holds.
    for _ in range(8):
        assert show("second_freed_virtual_call", program=programs.crasher("-no-pie"))["mechanism"] == "use-after-free"


def test_sender_and_cpu(show, kernel_cores, programs, tmp_path):
    case = show("killed_by_child")
    assert case["fault_address"] is None and case["sender_pid"] not in (None, case["pid"])
    cpuinfo = dict(map(str.strip, line.split(":", 1)) for line in open("/proc/cpuinfo") if ":" in line)
    for cpu in list(os.sched_getaffinity(0))[:2]:
        core = collect_core(
            ["taskset", "-c", str(cpu), programs.crasher(), "null_read", "none", "thread"], tmp_path / "c"
        )
        case = inquest_json("show", core)
        assert case["cpu"] == cpu
    assert [case["measurements"][f"cpu_{part}"] for part in ("family", "model", "stepping")] == [
        int(cpuinfo[key]) for key in ("cpu family", "model", "stepping")
    ]
    assert show("null_read", env={"GLIBC_TUNABLES": "glibc.pthread.rseq=0"})["cpu"] is None


def test_unwinds_through_the_vdso_and_generated_code(show):
    frames = crashing_frames(show("fault_in_vdso"))
    assert frames[0]["module"] == "linux-vdso.so.1" and "fault_in_vdso" in names(frames)
    frames = crashing_frames(show("called_from_generated_code"))
    assert names(frames)[:4] == ["null_write", None, "called_from_generated_code", "run_mode"]
    assert [frame["trust"] for frame in frames[:4]] == ["context", "cfi", "scan", "cfi"]


def test_unwinds_by_frame_pointer_without_tables(show, programs, tmp_path):
    program = without_unwind_tables(programs.crasher("-O0"), tmp_path / "bare")
    frames = crashing_frames(show("null_write", program=program))
    assert names(frames)[:5] == ["null_write", "run_mode", "middle", "outer", "main"]
    assert frames[1]["trust"] == "frame-pointer"


def test_reads_a_core_from_gcore(programs, tmp_path):
    gdb("-ex", "run", "-ex", f"gcore {tmp_path}/core", "--args", programs.crasher(), "zeroed_return", "none", "thread")
    case = inquest_json("show", tmp_path / "core")
    assert (case["mechanism"], case["site"], len(case["threads"])) == ("return-address-overwritten", "zeroed_return", 2)


def test_another_build_at_the_same_path_names_nothing(crash, programs, tmp_path):
    program = shutil.copy(programs.crasher(), tmp_path / "server")
    core = crash("null_write", program=program)
    os.unlink(program)
    shutil.copy(programs.crasher("-O0"), program)
    case = inquest_json("show", core)
    assert case["mechanism"] == "null-dereference" and "not the build that ran" in case["warnings"][0]
    assert all(frame["function"] is None for frame in crashing_frames(case) if frame["module"] == "server")
    assert inquest_json("show", core, "--exe", programs.crasher())["site"] == "null_write"


def test_a_stripped_function_gets_no_neighbours_name(show, programs, tmp_path):
    run("objcopy", "--strip-debug", "-N", "_Z10null_writev", programs.crasher(), tmp_path / "server")
    assert names(crashing_frames(show("null_write", program=tmp_path / "server")))[:2] == [None, "run_mode"]


def test_a_site_keeps_the_whole_name_of_its_module(show, programs, tmp_path):
    program = tmp_path / "My App (beta)"
    run("strip", programs.crasher(), "-o", program)
    assert show("null_write", program=program)["site"].startswith("My App (beta)+0x")


def test_a_terminate_handlers_library_is_not_the_sites_module(crash, db, tmp_path):
    source = "#include <cstdlib>\n#include <exception>\nauto before = std::set_terminate([] { std::abort(); });"
    run("g++", "-shared", "-fPIC", "-xc++", "-", "-o", tmp_path / "reporter.so", input=source)
    inquest("ingest", crash("uncaught_error", env={"LD_PRELOAD": str(tmp_path / "reporter.so")}), *db)
    assert sql(db, "SELECT site, site_module FROM cases") == [{"site": "uncaught_error", "site_module": "crasher"}]


def test_sites_in_go_and_java_keep_their_whole_names(db):
    sites = {"main.(*Server).handle": "main.(*Server).handle",
             "com.acme.part.Index.get(Index.java:12)": "com.acme.part.Index.get",
             "parse.part.0.cold": "parse"}
    lines = [json.dumps({"id": name, "mechanism": "abort", "stack": [name]}) for name in sites]
    inquest("import", "-", *db, input="\n".join(lines).encode())
    assert {case["id"]: case["site"] for case in sql(db, "SELECT id, site FROM cases")} == sites


def test_code_that_differs_from_its_file_is_pointed_out(show):
    case = show("patched_code")
    assert case["measurements"]["instruction"] == "ud2"
    assert any("differs from its file" in warning and "null_write" in warning for warning in case["warnings"])


def test_text_leads_with_the_verdict_fits_a_screen_and_draws_the_stack(crash):
    lines = inquest("show", crash("endless_recursion")).stdout.splitlines()
    assert lines[0].startswith("stack-overflow") and len(lines) <= 30
    picture = inquest("show", crash("skewed_pops"), "--stack").stdout
    assert "ret took this word" in picture and "return into run_mode" in picture


# docs/mechanisms.md gives 498 and 0. The seeds are fixed, but ASLR moves the heap, so the counts are binomial. With a
# mean of 3 misses, more than 12 occur in 1 run of 60,000. With a mean of 0.1 false flips, more than 2 in 1 of 6,000.
@pytest.mark.parametrize("mode, least, most", [("random_flip", 488, 500), ("random_wild_pointer", 0, 2)])
def test_bit_flips_are_told_from_wild_pointers(kernel_cores, programs, db, tmp_path, mode, least, most):
    for seed in range(500):
        collect_core([programs.crasher(), mode, "none", "main", str(seed)], tmp_path / "cores" / str(seed))
    inquest("ingest", tmp_path / "cores", *db)
    shutil.rmtree(tmp_path / "cores")
    cases = Counter((row["mechanism"], row["confidence"]) for row in sql(db, "SELECT mechanism, confidence FROM cases"))
    print(mode, cases)
    assert cases.total() == 500
    assert least <= cases["bit-flip", "medium"] + cases["bit-flip", "low"] <= most
    assert {mechanism for mechanism, _ in cases} <= {"bit-flip", "wild-pointer"} and not cases["bit-flip", "high"]
