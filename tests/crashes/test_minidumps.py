"""The public minidumps; and real crashes of Windows and Linux programs, rewritten as minidumps."""

import json
import random
import re
import shutil
import struct
from pathlib import Path

import pytest

from demo.cores import collect_core
from tests.support.minidump_writer import (LINUX, MACOS, WINDOWS, CoreContents, Module, elf_modules, pe_module,
                                           write_minidump)
from tests.support.pdb_editor import Pdb
from tests.support.other_cpus import SIGNED, build_aarch64, qemu_user_core
from tests.support import PROGRAMS, crashing_frames, inquest, inquest_json, names, run, sql
from tests.support.crash_modes import MODES

SAMPLES = {
    "windows-x86-access-violation.dmp": "null-dereference",
    "windows-x86-no-crash.dmp": "unknown",
    "windows-x64-invalid-parameter.dmp": "assertion",
    "windows-x64-non-canonical.dmp": "wild-pointer",
    "linux-x64-segv.dmp": "null-dereference",
    "linux-x64-soft-errors.dmp": "null-dereference",
    "macos-x64-bad-access.dmp": "null-dereference",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_public_sample(samples, name):
    folder = samples / "minidumps"
    expected = json.loads((folder / "expected.json").read_text())["files"][name]
    streams, upstream = expected["streams"], expected["upstream"]
    case = inquest_json("show", folder / name, "--symbols", folder / "symbols")
    assert case["mechanism"] == SAMPLES[name]
    assert (len(case["threads"]), len(case["modules"])) == (streams["thread_count"], streams["module_count"])
    assert case["program"] == streams["first_module"]
    if streams["exception_code"] is None:
        assert case["signal"] is None
        return
    assert case["crashing_thread"] == streams["exception_thread_id"]
    assert case["fault_address"] == upstream.get("crash_address")
    if "crash_reason" in upstream:
        reason = [part for part in (case["signal"], case["signal_code"]) if part]
        assert re.split(r" / |_(?=WRITE)", upstream["crash_reason"]) == reason
    if "assertion" in upstream:
        assert all(str(upstream["assertion"][part]) in case["message"] for part in ("expression", "function", "line"))
    frames = crashing_frames(case)
    for level, (ours, theirs) in enumerate(zip(frames + [{}] * 9, upstream.get("top_frames", []))):
        if theirs["found_by"] == "scan":
            break
        assert ours["module"] == theirs["module"]
        if "address" in theirs:
            assert int(ours["address"], 16) - int(theirs["address"], 16) in ((0, 1) if level else (0,))
        if "line" in theirs:
            assert (ours["function"], ours["line"]) == (theirs["function"], theirs["line"])
    for field in {"function", "line"} & set(expected.get("frame0_in_sym", {})):
        assert frames[0][field] == expected["frame0_in_sym"][field]


def test_samples_are_labelled_and_clustered_and_named_later(samples, db):
    folder = samples / "minidumps"
    assert inquest_json("ingest", folder, *db)["added"] == len(SAMPLES)
    inquest("rediagnose", "--symbols", folder / "symbols", *db)
    assert [inquest_json("clusters", *db)["clusters"][0][key] for key in ("site", "count")] == ["main", 3]
    cases = {Path(case["path"]).name: case for case in map(json.loads, inquest("export", *db).stdout.splitlines())}
    assert cases["windows-x86-no-crash.dmp"]["labels"]["system"] == "Windows 10.0.22631"
    assert cases["linux-x64-segv.dmp"]["labels"]["kernel"] == "4.9.60-linuxkit-aufs"
    assert all("cpu_model" in case["labels"] and case["time"] < "2025" for case in cases.values())


CALLERS = ["takes_arguments", "holds_bait", "realigns", "saves_registers", "start"]
# mode: mechanism, exception code, and the kind of access where Windows reports one
WINDOWS_MODES = {
    "n": ("null-dereference", 0xC0000005, 1),
    "w": ("wild-pointer", 0xC0000005, 1),
    "c": ("null-call", 0xC0000005, 8),
    "d": ("division-by-zero", 0xC0000094, None),
    "i": ("illegal-instruction", 0xC000001D, None),
    "r": ("stack-overflow", 0xC00000FD, 1),
}


def build_for_windows(folder, target, *flags):
    folder.mkdir(exist_ok=True)
    run("clang-cl-19", f"--target={target}-pc-windows-msvc", "/O2", "/Oy", "/Z7", "/GS-", "/Zl", "/c", *flags,
        "/Foapp.obj", "--", PROGRAMS / "windows_crasher.cpp", cwd=folder)
    run("lld-link-19", "/debug", "/entry:start", "/subsystem:console", "/nodefaultlib", "/base:0x10000000",
        "/out:app.exe", "app.obj", cwd=folder)
    return folder / "app.exe"


@pytest.fixture(scope="module", params=["x86_64", "i686"])
def windows(request, kernel_cores, programs, tmp_path_factory):
    """The program, with a dump beside it for each mode. The exception records are simulated; the rest is real."""
    program = build_for_windows(tmp_path_factory.mktemp("windows"), request.param)
    runner = programs.build("run_pe.cpp", *(["-m32"] if request.param == "i686" else []))
    for mode, (_, code, access) in WINDOWS_MODES.items():
        limits = "ulimit -c unlimited; ulimit -s 256"
        core = CoreContents(collect_core([runner, program, mode], program.parent / "core", limits=limits))
        exception = code, 0, core.threads[0]["pc"], [] if access is None else [access, core.signal()[2]]
        # The runner stands in for the system's libraries, whose files are seldom available.
        system = [Module("C:\\runner.dll", start, end - start, b"") for start, end in core.files().values()]
        write_minidump(program.parent / f"{mode}.dmp", core, WINDOWS, [pe_module(program), *system], exception)
    return program


@pytest.mark.parametrize("mode", WINDOWS_MODES)
def test_windows_crash_is_unwound_by_its_tables_and_named_by_its_pdb(windows, mode):
    case = inquest_json("show", windows.parent / f"{mode}.dmp", "--exe", windows)
    assert case["mechanism"] == WINDOWS_MODES[mode][0] and case["signal"].startswith("EXCEPTION_")
    assert case["site"] == {"n": "store", "w": "store", "r": "recurse"}.get(mode, "fail")
    if mode != "r":
        frames = crashing_frames(case)
        callers = frames[names(frames).index("fail") + 1 :][: len(CALLERS)]
        assert names(callers) == CALLERS and {frame["trust"] for frame in callers} == {"cfi"}


def test_inlined_frames_and_lines_from_the_pdb_alone(windows, tmp_path):
    shutil.copy(windows.with_suffix(".pdb"), tmp_path / "renamed.bin")
    store, fail = crashing_frames(inquest_json("show", windows.parent / "n.dmp", "--symbols", tmp_path))[:2]
    source = (PROGRAMS / "windows_crasher.cpp").read_text().splitlines()
    assert (store["function"], store["inlined"], fail["function"], fail["inlined"]) == ("store", True, "fail", False)
    assert "the store" in source[store["line"] - 1] and "the inlined call" in source[fail["line"] - 1]


def frames_with(pdb, windows, tmp_path):
    path = pdb.write(tmp_path / "app.pdb")
    case = inquest_json("show", windows.parent / "n.dmp", "--symbols", tmp_path)
    return path, crashing_frames(case), case["warnings"]


def test_a_pdb_whose_inlined_calls_are_in_another_module(windows, tmp_path):
    path, frames, _ = frames_with(Pdb(windows.with_suffix(".pdb")).with_imported_inlinees(), windows, tmp_path)
    tables = run("llvm-pdbutil-19", "dump", "--xmi", "--xme", path)
    assert tables.lower().count("80001100") == 2
    assert frames == frames_with(Pdb(windows.with_suffix(".pdb")), windows, tmp_path)[1] and frames[0]["inlined"]


def test_a_pdb_without_an_ipi_stream(windows, tmp_path):
    path, frames, _ = frames_with(Pdb(windows.with_suffix(".pdb")).without_ipi(), windows, tmp_path)
    assert "Has IDs: false" in run("llvm-pdbutil-19", "dump", "--summary", path)
    whole = frames_with(Pdb(windows.with_suffix(".pdb")), windows, tmp_path)[1]
    assert [frame for frame in frames if not frame["inlined"]] == [frame for frame in whole if not frame["inlined"]]


def test_a_damaged_module_of_a_pdb_is_reported_and_keeps_its_public_names(windows, tmp_path):
    _, frames, warnings = frames_with(Pdb(windows.with_suffix(".pdb")).with_damaged_module(), windows, tmp_path)
    assert any("some symbols of app.exe were not used" in warning for warning in warnings)
    assert "fail" in frames[0]["function"]


@pytest.mark.parametrize("name, content, cause", [("app.pd_", b"MSCF" + bytes(60), "unpack it with cabextract"),
                                                  ("app.pdb", None, "app.pdb was not used")])
def test_a_symbol_file_that_cannot_be_read_is_reported(windows, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content or windows.with_suffix(".pdb").read_bytes()[:5000])
    warnings = inquest_json("show", windows.parent / "n.dmp", "--symbols", tmp_path)["warnings"]
    assert any(cause in warning for warning in warnings)


def test_another_builds_files_give_no_name(windows, tmp_path):
    other = build_for_windows(tmp_path, "x86_64" if b"PE\0\0d" in windows.read_bytes() else "i686", "/Gy-", "/Oy-")
    case = inquest_json("show", windows.parent / "n.dmp", "--exe", other)
    assert set(names(crashing_frames(case))) == {None}
    assert any("is not the build that ran" in warning for warning in case["warnings"])


def test_without_binaries_then_with_the_store(windows, db, tmp_path, monkeypatch):
    monkeypatch.setenv("INQUEST_SYMBOL_STORE", str(tmp_path / "store"))
    inquest("ingest", *windows.parent.glob("*.dmp"), *db)

    def mechanisms():
        return {Path(row["path"]).stem: row["mechanism"] for row in sql(db, "SELECT path, mechanism FROM cases")}

    exact = {mode: entry[0] for mode, entry in WINDOWS_MODES.items()}
    assert mechanisms() in (exact, {**exact, "c": "wild-jump"})
    inquest("symbols", "add", windows, windows.with_suffix(".pdb"))
    inquest("rediagnose", *db)
    assert mechanisms() == exact


def test_breakpad_symbols_with_inlined_calls(windows, tmp_path):
    module = pe_module(windows)
    first, second, third, rest, age = struct.unpack_from("<IHH8sI", module.record, 4)
    at = int(inquest_json("show", windows.parent / "n.dmp")["threads"][0]["frames"][0]["address"], 16) - module.base
    records = [
        f"MODULE windows x86 {first:08X}{second:04X}{third:04X}{rest.hex().upper()}{age:X} app.pdb",
        "FILE 0 C:\\my src\\outer.cpp",
        "FILE 1 inner.h",
        "INLINE_ORIGIN 0 middle(int, char)",
        "INLINE_ORIGIN 1 inner()",
        f"FUNC m {at - 4:x} 10 0 outer<a b>(void)",
        f"INLINE 0 30 0 0 {at - 4:x} 1 {at:x} 4",
        f"INLINE 1 20 1 1 {at:x} 2",
        f"INLINE 1 99 1 0 {at + 2:x} 2",
        f"{at - 4:x} 4 29 0",
        f"{at:x} 2 10 1",
        "PUBLIC 10 0 far_below",
    ]
    (tmp_path / "app.sym").write_bytes("\r\n".join(records).encode())
    frames = crashing_frames(inquest_json("show", windows.parent / "n.dmp", "--symbols", tmp_path))
    assert [(frame["function"], frame["file"], frame["line"], frame["inlined"]) for frame in frames[:3]] == [
        ("inner()", "inner.h", 10, True),
        ("middle(int, char)", "inner.h", 20, True),
        ("outer<a b>(void)", "C:\\my src\\outer.cpp", 30, False),
    ]
    beyond = [frame for frame in frames if int(frame["address"], 16) > module.base + at + 16]
    assert beyond and "far_below" not in names(beyond)


def test_stacks_and_locate_take_a_compressed_minidump(windows, tmp_path):
    run("zstd", windows.parent / "n.dmp", "-o", tmp_path / "dump")
    assert "holds_bait" in names(inquest_json("stacks", tmp_path / "dump", "--exe", windows)["stacks"][0]["frames"])
    assert inquest_json("locate", tmp_path / "dump", "--in", windows)["matches"][0]["function"] == "fail"


def test_truncated_minidump_gives_a_warning_or_an_error(windows, tmp_path):
    content = (windows.parent / "n.dmp").read_bytes()
    for length in [*range(len(content) - 600, len(content), 20), *random.Random(1).sample(range(len(content)), 20)]:
        (tmp_path / "cut").write_bytes(content[:length])
        case = inquest_json("show", tmp_path / "cut", "--exe", windows, status=None)
        assert any("truncated" in text for text in [case.get("error", ""), *case["warnings"]])
        assert case.get("mechanism") in (None, "null-dereference", "unknown") and "live" not in case.get("summary", "")


def as_linux_minidump(path):
    """As Breakpad would have written the core."""
    core = CoreContents(path)
    modules = elf_modules(core)
    streams = [(0x47670009, core.maps().encode()), (0x47670008, core.notes[6])]
    return write_minidump(path.with_suffix(".dmp"), core, LINUX, modules, (*core.signal(), []), streams=streams)


@pytest.mark.parametrize("mode", sorted(set(MODES) - {"unwinding_race", "skewed_return"}))
def test_linux_minidump_gives_the_cores_mechanism_or_the_wider_one(crash, mode):
    core = crash(mode, limits="ulimit -c unlimited; ulimit -s 256")
    case, of_core = inquest_json("show", as_linux_minidump(core)), inquest_json("show", core)
    assert case["mechanism"] in MODES[mode]
    assert names(crashing_frames(case))[:5] == names(crashing_frames(of_core))[:5]


def breakpad_symbols(program, base, debug_id):
    """A .sym file with the program's real functions and unwind rules."""
    records = [f"MODULE mac arm64 {debug_id} {program.name}"]
    for start, size, name in re.findall(r"^(\w+) (\w+) [TtW] (.*)", run("llvm-nm-19", "-S", "-C", program), re.M):
        records.append(f"FUNC {int(start, 16) - base:x} {int(size, 16):x} 0 {name}")
    for entry in run("readelf", "-wF", program).split("\n\n"):
        if not (extent := re.search(r" FDE .*pc=(\w+)\.\.(\w+)", entry)):
            continue
        start, end = (int(address, 16) - base for address in extent.groups())
        records.append(f"STACK CFI INIT {start:x} {end - start:x} .cfa: sp 0 + .ra: x30")
        header, *rows = [line.split() for line in entry.strip().splitlines()[1:]] or [[]]
        for at, cfa, *slots in rows:
            saved = []
            for name, slot in zip(header[2:], slots):
                place = f".cfa {slot[1:]} + ^" if slot.startswith("c") else name.replace("ra", "x30")
                saved.append(f"{name.replace('ra', '.ra')}: {place}")
            records.append(f"STACK CFI {int(at, 16) - base:x} .cfa: {cfa.replace('+', ' ')} + {' '.join(saved)}")
    return "\n".join(records)


@pytest.mark.parametrize("system", [LINUX, MACOS])
def test_arm64_minidump_with_signed_return_addresses(kernel_cores, programs, tmp_path, system):
    program = build_aarch64(programs, "crasher.cpp", "-static", *SIGNED)
    path = qemu_user_core([program, "null_write", "none", "main"], tmp_path / "core")
    of_core = inquest_json("show", path, "--exe", program)
    listed = re.findall(r"LOAD +\w+ (\w+) \w+ \w+ (\w+)", run("readelf", "-lW", program))
    loads = [(int(at, 16), int(size, 16)) for at, size in listed]
    base, size = loads[0][0], sum(loads[-1]) - loads[0][0]
    address = int(of_core["fault_address"], 16)
    if system == LINUX:
        record = b"LEpB" + bytes.fromhex(re.search(r"Build ID: (\w+)", run("readelf", "-n", program))[1])
        exception, files = (11, 1, address, []), ["--exe", program]
    else:
        record = b"RSDS" + b"\xab" * 16 + bytes(4) + b"crasher\0"
        (tmp_path / "crasher.sym").write_text(breakpad_symbols(program, base, "AB" * 16 + "0"))
        exception, files = (1, 1, address, [1, 1, address]), ["--symbols", tmp_path]
    dump = write_minidump(tmp_path / "dump", CoreContents(path), system, [Module("/gone/crasher", base, size, record)],
                          exception, older=system == LINUX)
    case = inquest_json("show", dump, *files)
    assert (case["architecture"], case["mechanism"]) == ("aarch64", "null-dereference")
    ours, theirs = ([frame for frame in crashing_frames(each) if not frame["inlined"]][:5] for each in (case, of_core))
    assert names(ours) == names(theirs) and {frame["trust"] for frame in ours[1:]} == {"cfi"}


def test_a_word_that_equals_the_code_selector_makes_no_signal_frame(crash, tmp_path):
    """The auxiliary vector holds one: AT_MINSIGSTKSZ is 0x33."""
    core = CoreContents(crash("null_write"))
    thread = core.threads[0]
    modules = [Module("/gone", each.base, each.size, b"") for each in elf_modules(core)]
    thread["sp"], thread["rbp"] = thread["sp"] & ~15, 0
    stack = struct.pack("<100Q", 0, thread["pc"] + 200, *[0x33] * 98)
    core.segments.insert(0, (thread["sp"], len(stack), 6, stack))
    case = inquest_json("show", write_minidump(tmp_path / "dump", core, LINUX, modules, (*core.signal(), [])))
    assert len(crashing_frames(case)) > 1 and "<signal handler called>" not in names(crashing_frames(case))
