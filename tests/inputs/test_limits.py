"""Input over a limit is refused quickly and in little memory. Input within the limits takes bounded time and memory."""

import json
import resource
import string
import struct
import subprocess

import pytest

from tests.support import CPU_SECONDS, INQUEST, MEMORY, SANITIZED
from tests.support.wrappers import compressed

MIB = 1 << 20


@pytest.fixture
def capped(tmp_path, programs, name):
    """Runs a command on some content, and gives its error, if any."""
    if SANITIZED and name.startswith(("endless", "empty lines")):
        pytest.skip("millions of lines take too long under a sanitizer")

    def run(command, content):
        path = tmp_path / "input"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        (tmp_path / "empty").mkdir()
        arguments = {
            "paste": ["locate", path, "--in", programs.build("locate_ledger.cpp", "-c")],
            "listing": ["locate", "--bytes", "c3", "--in", path],
            "labels": ["ingest", tmp_path / "empty", "--labels", path],
        }.get(command, [command, path])
        # GNU time is small when it forks, where Python's own memory would count as the child's.
        finished = subprocess.run(
            ["/usr/bin/time", "-qf", "%M", INQUEST, *arguments, "--json", "--db", tmp_path / "db"], capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS)))
        assert finished.returncode in (0, 1, 2), finished.stderr[-500:]
        assert int(finished.stderr.split()[-1]) * 1024 < MEMORY
        return json.loads(finished.stdout).get("error", "")

    return run


def bomb(piece, mebibytes=8192, start=b""):
    """A few hundred kilobytes that inflate to `start` and then `piece` over and over."""
    return compressed(start) + compressed(piece * (16 * MIB // len(piece))) * (mebibytes // 16)


def core_header(count, table=64, sections=0):
    return struct.pack("<16sHHIQQQI6H", b"\x7fELF\2\1\1", 4, 62, 1, 0, table, sections, 0, 64, 56, count, 64, 1, 0)


def saved(frames="", stacks="[]"):
    return (f'inquest-stacks 1 {{"label":"","host":"","rank":null,"frames":[{frames}],"stacks":[{stacks}],'
            '"threads":[[1,0,"","",null]],"waits":[]}\n')


def each(template, count):
    return "".join(template.format(number) for number in range(1, count + 1))


def layers(data, count):
    return layers(compressed(data), count - 1) if count else data


def doubling_name():
    """Each parameter is a template of the one before it, twice."""
    return "_Z1f1AIiiE" + "".join(f"S_IS{step}_S{step}_E" for step in string.digits + string.ascii_uppercase)


ROUTINE = "; Function compile flags: /Ogtp\n{} PROC\n"
REFUSED = {
    "zeros": ("show", lambda: bomb(b"\0"), "not a"),
    "layers of compression": ("show", lambda: layers(core_header(0), 50), "not a"),
    "false count of segments": (
        "show", lambda: core_header(0xFFFF, 128, 64) + struct.pack("<44xI16x", 2**32 - 1), "limit of 4000000"),
    "false size of notes": (
        "show", lambda: core_header(1) + struct.pack("<IIQQQQQQ", 4, 0, 120, 0, 0, 1 << 40, 0, 4), "limit"),
    "false count of streams": ("show", lambda: struct.pack("<4sIII16x", b"MDMP", 0xA793, 2**32 - 1, 32), "limit"),
    "endless apport report": ("show", lambda: bomb(b"Key: value\n", start=b"ProblemType: Crash\n"), "limit of 64 MiB"),
    "endless line of a log": ("stacks", lambda: bomb(b"x"), "a line is longer"),
    "endless stack": (
        "stacks", lambda: bomb(b"@ 0x1 f\n", start=b"*** SIGSEGV received ***\n"), "deeper than the limit"),
    "endless threads": ("stacks", lambda: bomb(b"#0 f ()\n"), "limit of 8,000,000 stacks"),
    "endless snapshots": ("stacks", lambda: bomb(b"GNU gdb\nTID 1:\n"), "limit of 1,000,000 processes"),
    "deep saved stacks": ("stacks", lambda: saved(frames="[" * 3_000_000), "too deep"),
    "wide saved stacks": ("stacks", lambda: saved(frames="[]," * 10_000_000), "limit of 4,000,000 values"),
    "expanding saved stacks": (
        "stacks", lambda: saved(f'[null,"{"f" * 500_000}","",0,"",0,false,""]', f"[{'0,' * 200_000}0]"), "expand"),
    "endless paste": ("paste", lambda: bomb(b"90 "), "limit"),
    "long line of a listing": ("listing", lambda: ROUTINE.format("f") + "  00000 " + "90 " * 2_000_000, "longer than"),
    "shattered routine": ("listing", lambda: ROUTINE.format("f" * 500_000) + "  00000 c3 ret\n" * 50_000, "break off"),
    "deep JSON": ("import", lambda: '{"id":' + "[" * 5_000_000 + "]" * 5_000_000 + "}", "nested deeper"),
    "long JSON line": ("import", lambda: bomb(b"x", 512, start=b'{"id":"'), "limit of 16 MiB"),
    "wide table": ("labels", lambda: "file" + each(",c{}", 1_000_000) + "\n", "columns"),
    "short rows of a wide table": (
        "labels", lambda: "file" + each(",c{}", 900) + "\n" + each("f{}\n", 100_000), "far fewer cells"),
}

THREAD = "Thread {0} (LWP {0}):\n"
READ = {
    "pager prompts on one line": ("stacks", lambda: "#0 f ()\n#1 g ()\n" + "--Type <>-- x " * 1_000_000 + "\n"),
    "frames that never end": ("stacks", lambda: (THREAD.format(1) + "#0 0x1 in f (a=\n" + "b\n" * 40_000) * 20),
    "one thread again and again": ("stacks", lambda: each(THREAD, 50_000) + THREAD.format(7) * 50_000),
    "stacks with and without headers": (
        "stacks", lambda: each("#0 f ()\n#1 g{0} ()\n", 40_000) + each(THREAD + "#0 f ()\n#1 h{0} ()\n", 40_000)),
    "short lines for a long frame": (
        "stacks", lambda: f"#0 0x1 in f (a=1) at {'x' * 60_000}:1\n" + each("#{} 0x1 in f (a=\n", 50_000)),
    "a name that doubles": ("stacks", lambda: f"TID 1:\n#0 0x1 {doubling_name()}\n"),
    "ranks that all differ": ("stacks", lambda: each("{0}: TID 1:\n{0}: #0 0x1 f{0}\n", 50_000)),
    "empty lines of a listing": ("listing", lambda: ROUTINE.format("f") + "  00000 c3 ret\n" + "\n" * 40 * MIB),
    "kernel code on many lines": ("paste", lambda: "Code: 90\n" + "90\n" * 60_000),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused(capped, name):
    command, content, cause = REFUSED[name]
    assert cause in capped(command, content())


@pytest.mark.parametrize("name", READ)
def test_read(capped, name):
    command, content = READ[name]
    assert capped(command, content()) == ""
