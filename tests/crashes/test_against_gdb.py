"""On ordinary crashes, the frames from the fault to main are gdb's."""

import json
import re
import shutil

import pytest

from demo.cores import collect_core
from tests.support import crashing_frames, gdb, inquest_json, run

LIST_FRAMES = """python
import json
frames, frame = [], gdb.newest_frame()
while frame:
    line = frame.find_sal()
    if frame.type() == gdb.SIGTRAMP_FRAME:
        frames.append("signal")
    elif frame.type() != gdb.TAILCALL_FRAME:
        frames.append([frame.name(), line.symtab and line.symtab.filename, line.line or None,
                       frame.type() == gdb.INLINE_FRAME])
    frame = frame.older()
print("FRAMES", json.dumps(frames))
"""


def comparable(function, file, line, inlined):
    """gdb leaves out a function's parameters, and the function around a lambda that gcc compiled. A file's folder
    varies with how it was compiled."""
    lambda_part = re.search(r"(operator\(\)|_FUN)", function or "")
    function = lambda_part[1] if lambda_part else function
    return function and function.split("(")[0], file.rsplit("/", 1)[-1] if line else None, line, inlined


def assert_same_frames(program, core, after_handler=False):
    theirs = json.loads(gdb(program, core, "-ex", LIST_FRAMES).split("FRAMES")[1])
    if after_handler:
        theirs = theirs[theirs.index("signal") + 1 :]
    theirs = [frame if frame == "signal" else comparable(*frame) for frame in theirs]
    case = inquest_json("show", core)
    ours = [
        "signal"
        if f["function"] == "<signal handler called>"
        else comparable(f["function"], f["file"], f["line"], f["inlined"])
        for f in crashing_frames(case)
        if f["language"] == "native"
    ]
    assert len(theirs) >= 4 and ours[: len(theirs)] == theirs
    return case


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
@pytest.mark.parametrize("flags", [("-O0",), ("-gdwarf-4",), ("-gdwarf-5",)], ids=str)
def test_ordinary_crashes(crash, programs, compiler, flags):
    program = programs.crasher(*flags, compiler=compiler)
    for mode, thread in [
        ("null_read", "main"),
        ("null_read", "thread"),
        ("null_memcpy", "main"),
        ("double_free", "main"),
        ("failed_assertion", "main"),
        ("fault_in_signal_handler", "main"),
        ("divide_by_zero", "main"),
    ]:
        assert_same_frames(program, crash(mode, thread=thread, program=program))


def test_separate_debug_file(crash, programs, tmp_path):
    program = shutil.copy(programs.crasher(), tmp_path / "server")
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", program, f"{program}.debug")
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={program}.debug", program)
    core = crash("null_read", program=program)
    case = assert_same_frames(program, core)
    assert crashing_frames(case)[0]["inlined"]
    (tmp_path / "symbols").mkdir()
    (tmp_path / "server.debug").rename(tmp_path / "symbols" / "anything")
    assert inquest_json("show", core)["site"].startswith("server+0x")
    assert inquest_json("show", core, "--symbols", tmp_path / "symbols")["threads"] == case["threads"]


@pytest.mark.parametrize("handler", [False, True])
def test_python(kernel_cores, tmp_path, handler):
    flags = ["-X", "faulthandler"] if handler else []
    core = collect_core(["/usr/bin/python3", *flags, "-c", "import ctypes; ctypes.string_at(8)"], tmp_path / "core")
    case = assert_same_frames("/usr/bin/python3", core, after_handler=handler)
    assert (case["mechanism"], case["signal"], case["fault_address"]) == ("null-dereference", "SIGSEGV", "0x8")


def test_redis_with_its_own_crash_handler(kernel_cores, tmp_path):
    # Debian's redis-server is this same program under another name; the package of that name would start a service.
    server = tmp_path / "redis-server"
    server.symlink_to(shutil.which("redis-check-rdb"))
    script = (
        '(until redis-cli -s "$1" ping; do sleep 0.1; done; redis-cli -s "$1" debug segfault) & '
        'exec "$0" --port 0 --unixsocket "$1" --save "" --enable-debug-command yes --crash-memcheck-enabled no'
    )
    core = collect_core(["sh", "-c", script, server, tmp_path / "s"], tmp_path / "core")
    case = assert_same_frames(server, core, after_handler=True)
    assert (case["signal"], case["signal_code"], case["site"]) == ("SIGSEGV", "SEGV_ACCERR", "debugCommand")
