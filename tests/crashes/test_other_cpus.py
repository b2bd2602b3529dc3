"""AArch64 and i386 cores get the diagnoses that x86-64 ones do, and gdb's frames."""

import json
import re
import shutil
import struct
from collections import Counter

import pytest

from demo.cores import collect_core
from tests.support.elf_core import Core
from tests.support.other_cpus import SIGNED, SYSROOT, build_aarch64, kernel_cores_of, qemu_user_core
from tests.support import GLIBC, crashing_frames, inquest, inquest_json, names, run, sql
from tests.support.crash_modes import HANDLERS, MODES, cases_of

ROOT = ["--sysroot", SYSROOT]
ESSENTIAL = ["null_read", "null_call", "zeroed_return", "endless_recursion", "failed_assertion", "uncaught_error",
             "undefined_instruction"]
EXPECTED = {
    **MODES,
    "undefined_instruction": ("illegal-instruction", "unknown"),
    "tagged_null_read": ("null-dereference", "wild-pointer"),
    "tagged_freed_list_walk": ("use-after-free", "wild-pointer"),
}
EVERYWHERE = set(EXPECTED) - {"skewed_pops", "unwinding_race"}
# An AArch64 division never traps.
AARCH64_MODES = sorted(EVERYWHERE - {"junk_before_ret", "divide_by_zero", "divide_overflow"})
I386_MODES = sorted(EVERYWHERE - {"skewed_return", "misaligned_store", "flipped_pointer", "tagged_null_read",
                                  "tagged_freed_list_walk"})
SOURCES = ["i386", "aarch64-kernel", "aarch64-qemu-user"]
# From docs/support.md: the number of cases, and how many of them get the wider mechanism.
PUBLISHED = {"i386": (127, 0), "aarch64-kernel": (131, 2), "aarch64-qemu-user": (85, 2)}


def cells(modes, builds, handlers):
    """Every mode in every build, and the essential ones under each handler."""
    for build, program in builds.items():
        for i, mode in enumerate(modes):
            yield f"{mode},none,{build}", [program, mode, "none", ("main", "thread")[i % 2]]
    for i, (mode, handler) in enumerate((mode, handler) for mode in ESSENTIAL for handler in handlers):
        build, program = list(builds.items())[i % len(builds)]
        yield f"{mode},{handler},{build}", [program, mode, handler, ("main", "thread")[i // 3 % 2]]


def aarch64_builds(programs):
    return {"static": build_aarch64(programs, "crasher.cpp", "-static", *SIGNED),
            "dynamic": build_aarch64(programs, "crasher.cpp", "-O0")}


def i386_builds(programs):
    return {"dynamic": programs.crasher("-m32"), "static": programs.crasher("-m32", "-static", "-O0")}


@pytest.fixture(scope="module")
def cores(kernel_cores, programs, tmp_path_factory):
    """Gives the folder of a source's cores, which are named "mode,handler,build"."""
    top = tmp_path_factory.mktemp("cpus")

    def make(source):
        folder = top / source
        if folder.exists():
            return folder
        if source == "i386":
            for name, command in cells(I386_MODES, i386_builds(programs), HANDLERS[1:]):
                collect_core(command, folder / name, limits="ulimit -c unlimited; ulimit -s 256")
        elif source == "aarch64-qemu-user":
            modes = [mode for mode in AARCH64_MODES if mode not in ("misaligned_store", "shrunken_file")]
            for name, command in cells(modes, aarch64_builds(programs), ["reraise", "altstack", "abort"]):
                qemu_user_core(command, folder / name)
        else:
            jobs = dict(cells(AARCH64_MODES, aarch64_builds(programs), HANDLERS[1:]))
            jobs["../aarch64-deadlock"] = [build_aarch64(programs, "parked.cpp"), "deadlock", "8"]
            jobs["../aarch64-vdso"] = [aarch64_builds(programs)["dynamic"], "fault_in_vdso", "none", "main"]
            jobs["../aarch64-nested"] = [aarch64_builds(programs)["static"], "fault_in_signal_handler", "none", "main"]
            jobs["../aarch64-unmarked"] = [build_aarch64(programs, "unmarked_target.cpp", "-static", "-nostdlib",
                                                         "-Wl,-z,force-bti,-e,start")]
            kernel_cores_of(programs, jobs, folder)
        return folder

    yield make
    shutil.rmtree(top)


@pytest.fixture(scope="module")
def sysroot(programs, tmp_path_factory):
    """Holds the libraries, and the programs at the paths where they ran."""
    root = tmp_path_factory.mktemp("sysroot")
    shutil.copytree(SYSROOT / "lib", root / "lib", ignore=shutil.ignore_patterns("*.a", "*san*"))
    for program in aarch64_builds(programs).values():
        inside = root / program.relative_to("/")
        inside.parent.mkdir(parents=True)
        shutil.copy(program, inside)
    return root


@pytest.fixture(scope="module", params=SOURCES)
def ingested(request, cores, sysroot, tmp_path_factory):
    db = ["--db", tmp_path_factory.mktemp("cases") / "cases.db"]
    root = [] if request.param == "i386" else ["--sysroot", sysroot]
    result = inquest_json("ingest", cores(request.param), *root, *db)
    assert (result["added"], result["failed"]) == (PUBLISHED[request.param][0], [])
    return db, root, request.param


def test_mechanism_is_exact_or_wider_and_the_callers_are_found(ingested):
    wrong, wider = [], Counter()
    cases = list(cases_of(ingested[0]))
    for case in cases:
        mode, handler, _ = case["cell"].split(",")
        exact = case["mechanism"] == EXPECTED[mode][0]
        wider[case["cell"]] += not exact
        stack = case["stack"][case["stack"].index(mode):] if mode in case["stack"] else []
        lost = case["mechanism"] == "wild-jump" or mode in ("endless_recursion", "smashed_canary")
        # Where several functions fit a return, the stack starts at their caller.
        if case["mechanism"] == "return-address-overwritten" and (mode, handler) != ("zeroed_return", "none"):
            lost = case["stack"][:2] == ["run_mode", "middle"]
        if (case["mechanism"] not in EXPECTED[mode] or (mode in ESSENTIAL and handler == "none" and not exact)
                or not (lost or stack[:4] == [mode, "run_mode", "middle", "outer"])):
            wrong.append((case["cell"], case["mechanism"], case["stack"][:6]))
    print(f"{len(cases) - wider.total()} of {len(cases)} exact; wider: {list(+wider)}")
    assert not wrong, "\n".join(map(str, wrong))
    # Whether a freed or flipped pointer leaves enough evidence depends on where the heap is, so those get a margin.
    on_heap = sum(count for cell, count in wider.items() if "freed" in cell or "flipped" in cell)
    assert wider.total() - on_heap <= PUBLISHED[ingested[2]][1] and on_heap <= 4


def test_stored_case_gives_the_same_diagnosis_as_its_core(ingested):
    db, root, _ = ingested
    query = "SELECT path, mechanism, site, summary, message, frame_count FROM cases ORDER BY id"
    before = sql(db, query)
    inquest("rediagnose", *db, *root)
    assert [(old, new) for old, new in zip(before, sql(db, query), strict=True) if old != new] == []


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("build", ["static", "dynamic"])
def test_messages_and_addresses(cores, sysroot, source, build):
    def show(mode):
        root = [] if source == "i386" else ["--sysroot", sysroot]
        return inquest_json("show", cores(source) / f"{mode},none,{build}", *root)

    assert show("uncaught_error")["message"] == "std::runtime_error: disk on fire"
    assert show("failed_assertion")["message"].endswith("Assertion `zero == 42' failed.")
    case = show("null_read" if source == "i386" else "tagged_null_read")
    assert case["architecture"] == source.split("-")[0]
    assert case["fault_address"] == ("0x8" if source == "i386" else "0x10")


LIST_FRAMES = """python
import json
# The test's thread started last, and gdb takes the core's first.
max(gdb.selected_inferior().threads(), key=lambda thread: thread.ptid[1]).switch()
frames, frame = [], gdb.newest_frame()
while frame and len(frames) < 40:
    if frame.type() not in (gdb.TAILCALL_FRAME, gdb.INLINE_FRAME):
        frames.append(hex(frame.pc()))
    try:
        frame = frame.older()
    except gdb.error:  # In glibc 2.41, gdb wants SVE's registers, which qemu-user's cores lack.
        break
print("FRAMES", json.dumps(frames))
"""


@pytest.mark.parametrize("source, build", [("i386", "static"), ("i386", "dynamic"), ("aarch64-kernel", "static"),
                                           ("aarch64-kernel", "dynamic"), ("aarch64-qemu-user", "dynamic")])
def test_frames_are_gdbs(cores, programs, sysroot, source, build):
    """gdb cannot unwind from an overwritten return address, nor through signed ones in a core of qemu's."""
    program = (i386_builds if source == "i386" else aarch64_builds)(programs)[build]
    paths = [cores(source) / f"{mode},none,{build}" for mode in ESSENTIAL if mode != "zeroed_return"]
    root = "/" if source == "i386" else sysroot
    commands = [part for path in paths for part in ("-ex", f"core-file {path}", "-ex", LIST_FRAMES)]
    output = run("gdb-multiarch", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-iex", f"set sysroot {root}",
                 program, *commands)
    for path, theirs in zip(paths, map(json.loads, re.findall("FRAMES (.*)", output)), strict=True):
        frames = crashing_frames(inquest_json("show", path, "--sysroot", root))
        ours = [frame["address"] for frame in frames if not frame["inlined"]]
        gdb_stops = GLIBC >= (2, 41) and source == "aarch64-qemu-user" and frames[0]["module"] == "libc.so.6"
        assert len(theirs) >= (1 if gdb_stops else 4) and ours[:len(theirs)] == theirs, path.name


def test_aarch64_signal_frames_vdso_and_cpu(cores):
    top = cores("aarch64-kernel").parent
    case = inquest_json("show", top / "aarch64-nested")
    stack = names(crashing_frames(case))
    assert stack[0] == "null_write" and "fault_in_signal_handler" in stack[stack.index("<signal handler called>"):]
    assert case["cpu"] == 0 and int(case["registers"]["pauth_cmask"], 16) != 0
    frames = crashing_frames(inquest_json("show", top / "aarch64-vdso", *ROOT))
    assert frames[0]["module"] == "linux-vdso.so.1" and {"fault_in_vdso", "main"} <= set(names(frames))


def test_deadlocks(cores, programs, tmp_path):
    script = '"$0" deadlock 8 > "$1" & until [ -s "$1" ]; do sleep 0.1; done; sleep 0.5; kill -ABRT $!; wait'
    i386 = collect_core(["sh", "-c", script, programs.build("parked.cpp", "-m32"), tmp_path / "out"], tmp_path / "core")
    for core in ([i386], [cores("aarch64-kernel").parent / "aarch64-deadlock", *ROOT]):
        case = inquest_json("show", *core)
        assert (case["mechanism"], case["site"]) == ("deadlock", "transfer")
        assert "transfer" in inquest("stacks", *core, status=None).stdout.lower().split("deadlock", 1)[1]


def test_aarch64_without_binaries_walks_frame_records(cores, programs, tmp_path):
    program = aarch64_builds(programs)["static"]
    folder = cores("aarch64-kernel")
    paths = [path for path in folder.glob("*,static") if path.name.startswith(("null_read", "null_call"))]
    whole = [inquest_json("show", path) for path in paths]
    program.rename(tmp_path / "away")
    try:
        for path, known in zip(paths, whole):
            case = inquest_json("show", path)
            assert case["mechanism"] == known["mechanism"], path.name
            expected = [frame["address"] for frame in crashing_frames(known) if not frame["inlined"]][:4]
            assert [frame["address"] for frame in crashing_frames(case)][:4] == expected, path.name
    finally:
        (tmp_path / "away").rename(program)


def test_a_failed_authentication_is_an_overwritten_return(cores, programs, tmp_path):
    """Simulated, because qemu 7.2 lacks FPAC, with which the CPU stops at the check itself."""
    program = aarch64_builds(programs)["static"]
    listing = run("llvm-objdump-19", "-d", "-C", "--disassemble-symbols=zeroed_return()", program)
    check = int(re.search(r"([0-9a-f]+):.*autiasp", listing)[1], 16)
    core = Core(cores("aarch64-kernel") / "zeroed_return,none,static")
    struct.pack_into("<Q", core.content, core.note(Core.STATUS) + 112 + 32 * 8, check)
    struct.pack_into("<iiiiQ", core.content, core.note(Core.SIGNAL), 4, 0, 2, 0, check)
    case = inquest_json("show", core.save(tmp_path / "core"))
    assert case["signal"] == "SIGILL"
    assert (case["mechanism"], case["site"]) == ("return-address-overwritten", "zeroed_return")


def test_an_unmarked_branch_target_is_not_called_a_missing_instruction(cores):
    case = inquest_json("show", cores("aarch64-kernel").parent / "aarch64-unmarked")
    assert case["mechanism"] == "illegal-instruction" and "not marked as a branch target" in case["summary"]


def test_the_signalled_thread_may_come_second(cores, tmp_path):
    """qemu 10 writes the threads in the order in which they started."""
    path = cores("aarch64-qemu-user") / "double_free,none,static"
    core, size = Core(path), 392
    first, second = (slice(content, content + size) for kind, _, content in core.notes() if kind == Core.STATUS)
    core.content[first], core.content[second] = core.content[second], core.content[first]
    written, swapped = (inquest_json("show", one) for one in (path, core.save(tmp_path / "core")))
    assert (swapped["signal"], swapped["threads"]) == ("SIGABRT", written["threads"])
