"""An address alone is a snippet too."""

import re
import shutil
import subprocess

import pytest

from tests.support import gdb, inquest, inquest_json, run
from tests.support.locating import dispatch_program, line_of, locate_text, only_match, routine_code

SOURCE = "locate_dispatch.cpp"
LAYOUTS = [(), ("-no-pie",), ("-fuse-ld=gold",), ("-fuse-ld=lld",), ("-fuse-ld=lld", "-no-pie"), ("-fuse-ld=mold",),
           ("-Wl,-z,noseparate-code",)]


class Crash:
    """Where the program's fault is, as the kernel has mapped it."""

    def __init__(self, program):
        self.program = program
        output = gdb("-ex", "run", "-ex", "p/x $pc", "-ex", "info proc mappings", program)
        self.pc = int(re.search(r"\$1 = (0x\w+)", output)[1], 16)
        rows = [[int(word, 16) for word in row] for row in
                re.findall(rf"(0x\w+) +(0x\w+) +0x\w+ +(0x\w+) .*{re.escape(program.name)} *$", output, re.M)]
        self.offset = self.pc - rows[0][0]
        self.start, self.end, mapped_from = next(row for row in rows if row[0] <= self.pc < row[1])
        self.file_offset = self.pc - self.start + mapped_from

    def mapping(self, is_new):
        return f"{self.program.name}[{f'{self.file_offset:x},' * is_new}{self.start:x}+{self.end - self.start:x}]"

    def segfault(self, is_new):
        return f"[ 12.5] worker[7]: segfault at 10 ip {self.pc:016x} sp 00007ffe0000 error 4 in {self.mapping(is_new)}"


@pytest.fixture(scope="module")
def crash(programs):
    return Crash(dispatch_program(programs))


def assert_is_the_fault(result):
    match = only_match(result)
    assert (match["function"], match["fault_line"]) == ("tally", line_of(SOURCE, "fault"))
    return match


@pytest.mark.parametrize("flags", LAYOUTS, ids=str)
def test_kernel_lines_and_offsets_in_each_linkers_layout(programs, flags):
    crash = Crash(dispatch_program(programs, *flags))
    name = crash.program.name
    for paste in [
        crash.segfault(True),
        crash.segfault(False),
        f"{name}+{crash.offset:#x}",
        hex(crash.pc),
        f"traps: p[7] general protection fault ip:{crash.pc:x} sp:7ffe0 error:0 in {crash.mapping(False)}",
        crash.segfault(True).replace(" in ", "\n[ 12.5]  in "),
        f"./{name}(+{crash.offset:#x})[{crash.pc:#x}]",
        f"    #0 {crash.pc:#x}  (/srv/{name}+{crash.offset:#x})",
        f"#0  {crash.pc:#018x} in ?? ()",
    ]:
        result = locate_text(paste, crash.program)
        match = assert_is_the_fault(result)
        assert result["tier"] == "address" and match["build_unproven"] and "unproven" in match["notes"][-1], paste


def test_an_address_on_the_command_line_finds_its_file_here(crash):
    address = f"{crash.program.name}+{crash.offset:#x}"
    assert_is_the_fault(inquest_json("locate", address, cwd=crash.program.parent))
    assert "was not found here" in inquest_json("locate", address, status=2)["error"]
    assert "--in" in inquest_json("locate", "--bytes", "90 c3", status=2)["error"]


def test_a_program_is_found_in_the_store_by_its_name(crash, tmp_path, monkeypatch):
    monkeypatch.setenv("INQUEST_SYMBOL_STORE", str(tmp_path / "store"))
    inquest("symbols", "add", crash.program)
    assert assert_is_the_fault(locate_text(crash.segfault(True)))["file"].startswith(str(tmp_path))


def test_a_system_library_needs_no_in():
    start = re.search(r"(\w+) T getenv\b", run("nm", "-D", "/lib/x86_64-linux-gnu/libc.so.6"))[1]
    assert only_match(inquest_json("locate", f"libc.so.6+0x{start}", "--no-callers"))["function"] == "getenv"


def test_the_kernels_bytes_prove_the_build_and_its_address_picks_a_copy(crash):
    code = crash.program.read_bytes()[crash.file_offset:][:1]
    result = locate_text(f"{crash.segfault(True)}\nCode: ?? ?? ?? <{code.hex()}>", cwd=crash.program.parent)
    assert result["tier"] == "exact" and not assert_is_the_fault(result)["build_unproven"]


def test_a_build_id_proves_or_rules_out_the_build(crash):
    own = re.search(r"Build ID: (\w+)", run("readelf", "-n", crash.program))[1]
    frame = f"#0 {crash.pc:#x} ({crash.program}+{crash.offset:#x}) (BuildId: {{}})"
    assert not assert_is_the_fault(locate_text(frame.format(own)))["build_unproven"]
    result = locate_text(frame.format("ab" * 20), crash.program, status=1)
    assert result["matches"] == [] and "build id" in result["warnings"][0]


@pytest.mark.parametrize("flags", [(), ("-rdynamic",), ("-no-pie",)], ids=str)
def test_a_frame_of_backtrace_symbols_gives_the_line_of_its_call(programs, flags):
    program = dispatch_program(programs, *flags)
    frames = subprocess.run([program, "frames"], capture_output=True, text=True).stdout
    match = only_match(inquest_json("locate", "-", "--run", 2, input=frames.encode()))
    assert (match["function"], match["line"]) == ("report_frames", line_of(SOURCE, "call in a backtrace"))


def test_signs_of_another_build_prevent_a_match(crash):
    for paste, sign in [(f"{crash.program.name}+{crash.offset + 1:#x}", "inside an instruction"),
                        (crash.segfault(True).replace("+", "+5"), "the kernel mapped")]:
        result = locate_text(paste, crash.program, status=1)
        assert result["matches"] == [] and sign in result["nearest_miss"]["notes"][0]


def test_what_cannot_be_placed_says_why(crash):
    for paste, cause in [("0x55d4c3a01234", "loads at any address"), ("libother.so.1+0x1200", "is named libother"),
                         (f"{crash.program.name}+0x9999999", "no code there")]:
        assert cause in locate_text(paste, crash.program, status=1)["warnings"][0]


def test_a_function_and_an_offset(crash):
    match = only_match(inquest_json("locate", "tally+0x0", "--in", crash.program))
    assert bytes.fromhex(match["listing"][0]["bytes"]) == routine_code(crash.program, "tally")[:7]


def test_only_the_named_file_of_a_folder_is_used(crash, programs, tmp_path):
    shutil.copy(crash.program, tmp_path / "server-1.2")
    shutil.copy(dispatch_program(programs, "-rdynamic"), tmp_path / "client")
    assert assert_is_the_fault(locate_text(f"server+{crash.offset:#x}", tmp_path))["file"].endswith("server-1.2")
