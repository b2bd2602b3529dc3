"""Formats that resemble gdb's: each is read correctly or reported, and prose never becomes a function name."""

import os
import re
import subprocess

import pytest

from tests.support import PATIENCE, inquest_json, run

COMPILERS = ["g++", "clang++-19"]
# For each mode of sanitized.cpp: the sanitizer, and functions that its report must name.
FAULTS = {
    "use-after-free": ("address", ["read_at", "release", "allocate"]),
    "leak": ("address", ["allocate"]),
    "race": ("thread", ["increment"]),
    "overflow": ("undefined", ["add"]),
}


def fold(text, **options):
    return inquest_json("stacks", "-", input=text.encode(), **options)


def functions(result):
    return [[frame["function"] for frame in stack["frames"]] for stack in result["stacks"]]


def all_frames(result):
    return [frame for stack in result["stacks"] for frame in stack["frames"]]


def sanitizer_report(programs, compiler, mode, *flags, **variables):
    program = programs.build("sanitized.cpp", "-O0", f"-fsanitize={FAULTS[mode][0]}", *flags, compiler=compiler)
    # Older sanitizer runtimes cannot start under the address randomisation of newer kernels.
    return subprocess.run(
        ["setarch", "-R", program, mode], capture_output=True, text=True, timeout=PATIENCE,
        env={**os.environ, "ASAN_OPTIONS": "", "LSAN_OPTIONS": "", "TSAN_OPTIONS": "",
             "UBSAN_OPTIONS": "print_stacktrace=1", **variables}).stderr


def fold_whole_report(report):
    """Checks that every stack and frame of the report is in the result."""
    result = fold(report)
    assert result["warnings"] == []
    assert result["threads"] == len(re.findall("(?m)^ +#0 ", report)) > 0
    frame_count = sum(len(stack["frames"]) * len(stack["threads"]) for stack in result["stacks"])
    assert frame_count == len(re.findall(r"(?m)^ +#\d+ ", report))
    assert not [frame for frame in all_frames(result) if re.search(r"/|\.c|0x|here|BuildId", frame["function"] or "")]
    return result


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("mode", FAULTS)
def test_sanitizer_report(programs, compiler, mode):
    result = fold_whole_report(sanitizer_report(programs, compiler, mode))
    own = [frame for frame in all_frames(result) if (frame["file"] or "").endswith("sanitized.cpp") and frame["line"]]
    assert "main" in [frame["function"] for frame in own]
    for name in FAULTS[mode][1]:
        assert any(re.search(rf"\b{name}\b", frame["function"]) for frame in own), name


@pytest.mark.parametrize("compiler", COMPILERS)
def test_sanitizer_report_without_debug_information_or_symbols(programs, compiler):
    named = fold_whole_report(sanitizer_report(programs, compiler, "use-after-free", "-g0"))
    assert ("int Pool::read_at<int>(int*, int)", "sanitized") in [
        (frame["function"], frame["module"]) for frame in all_frames(named)]
    bare = fold_whole_report(sanitizer_report(programs, compiler, "use-after-free", ASAN_OPTIONS="symbolize=0"))
    assert all(frame["module"] and frame["module_offset"] and not frame["function"] for frame in all_frames(bare))


def test_llvm_stack_dump(tmp_path):
    (tmp_path / "crash.c").write_text("#pragma clang __debug parser_crash\n")
    report = subprocess.run(["clang-19", "-fsyntax-only", "-fno-crash-diagnostics", "crash.c"], cwd=tmp_path,
                            capture_output=True, text=True, timeout=PATIENCE).stderr
    result = fold(report)
    [stack] = result["stacks"]
    # Without llvm-symbolizer, a frame's number has no "#".
    assert (len(stack["frames"]), result["warnings"]) == (len(re.findall(r"(?m)^ *#?\d+ ", report)), [])
    assert stack["frames"][0]["function"] == "llvm::sys::PrintStackTrace(llvm::raw_ostream&, int)"
    assert stack["frames"][0]["module"].startswith("libLLVM")
    assert not [name for name in functions(result)[0] if "0x" in (name or "")]


GDB = "Thread 1 (LWP 11):\n#0  0x00007f0000001000 in poll () from /lib/libc.so.6\n"
UNKNOWN = {
    "32-bit ARM's kernel": "schedule from schedule_timeout+0x24/0x34",
    "Zig": "/src/main.zig:12:5: 0x10362e9 in readSlot (main)",
    "prose after an address": "#1 0x7f0000002000 is where it went wrong",
    "prose after in": "#1 0x7f0000002000 in the second call of poll",
    "prose with a time": "#1 We restarted it at 10:30",
    "an extra column": "#1 0x7f0000002000 main /bin/app",
}


@pytest.mark.parametrize("name", UNKNOWN)
def test_unknown_frame_is_reported_and_not_folded(name):
    result = fold(GDB + UNKNOWN[name] + "\n")
    [warning] = result["warnings"]
    assert functions(result) == [["poll"]]
    assert "1 line looks like a frame" in warning and UNKNOWN[name][-20:] in warning
    assert "supported formats are" in fold(UNKNOWN[name], status=2)["error"]


@pytest.mark.parametrize("frame", ["in main", "in main ()", "in main () at a.c:3", "main", "in main /src/a.c:3"])
@pytest.mark.parametrize("prose", ["Thanks", "freed by thread T0 here:", "from here on it hangs", "see f (x=1)"])
def test_prose_after_a_frame_is_not_part_of_it(frame, prose):
    log = f"{GDB}#1  0x00007f0000002000 {frame}\n"
    result = fold(log + prose)
    assert functions(result) == [["poll", "main"]]
    assert result["stacks"] == fold(log)["stacks"]


@pytest.mark.parametrize("place", ["at a.c:3", "at /my src/a.c:3", "from /lib/libx.so.1"])
@pytest.mark.parametrize("remark", ["<-- here", "  this one (I think)"])
def test_a_remark_on_the_line_of_a_frame(place, remark):
    log = f"{GDB}#1  0x00007f0000002000 in main () {place}"
    assert fold(f"{log} {remark}")["stacks"] == fold(log)["stacks"]


@pytest.mark.parametrize("before", ["ol::run", "is=0x10", "at /src", "/src", "ol.cpp"])
def test_frame_that_a_terminal_wrapped(before):
    log = f"{GDB}#1  0x00007f0000002000 in Pool::run (this=0x10) at /src/pool.cpp:12\n"
    assert fold(log.replace(before, "\n" + before))["stacks"] == fold(log)["stacks"]


@pytest.mark.parametrize("form", ["0x{:x} {}", "0x{:x} in {} () from /lib/x.so", "0x{:x} [PAC] in {} () at a.c:1"])
def test_every_function_of_libstdcxx_is_accepted_as_a_name(form):
    library = run("g++", "-print-file-name=libstdc++.so").strip()
    names = sorted(set(re.findall("(?m)^[0-9a-f]+ [TW] (.* .*)$", run("nm", "-DC", library))))
    result = fold("TID 1:\n" + "".join(f"#{n} {form.format(n + 1, name)}\n" for n, name in enumerate(names)))
    assert len(names) > 1000 and (functions(result), result["warnings"]) == ([names], [])
