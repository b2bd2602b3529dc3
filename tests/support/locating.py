"""Makes pastes from objdump's output, and reads locate's answers."""

import re
from collections import namedtuple

from tests.support import PROGRAMS, inquest_json, run

Instruction = namedtuple("Instruction", "address code text")


def instructions(*arguments):
    text = run("objdump", "--insn-width=16", "-Mintel", *arguments)
    return [Instruction(int(address, 16), bytes.fromhex(code), rest)
            for address, code, rest in re.findall(r"^ *([0-9a-f]+):\t([0-9a-f ]+)\t(.*)$", text, re.M)]


def routine_code(file, symbol):
    return b"".join(each.code for each in instructions(f"--disassemble={symbol}", file))


def windbg_paste(code, address, fault, folder):
    """What WinDbg shows of 32-bit code for which it has only the nearest export's name."""
    (folder / "code.bin").write_bytes(code)
    lines = ["service!DllUnregisterServer+0xa0c:"]
    for i, each in enumerate(instructions("-D", "-bbinary", "-mi386", f"--adjust-vma={address}", folder / "code.bin")):
        note = " ds:0023:0000002c=????????" if i == fault else ""
        lines.append(f"{each.address:08x} {each.code.hex():<15} {each.text}{note}")
    (folder / "windbg.txt").write_text("\n".join(lines) + "\n")
    return folder / "windbg.txt"


def locate_bytes(code, *files, **options):
    text = code if isinstance(code, str) else code.hex(" ")
    return inquest_json("locate", "--bytes", text, "--in", *files, **options)


def locate_text(paste, *files, **options):
    where = ["--in", *files] if files else []
    return inquest_json("locate", "-", *where, input=paste.encode(), **options)


def dispatch_program(programs, *flags, **options):
    return programs.build("locate_dispatch.cpp", "-fopenmp", *flags, **options)


def only_match(result):
    assert len(result["matches"]) == 1, [match["function"] for match in result["matches"]]
    return result["matches"][0]


def bare(function):
    return function and function.split("(")[0]


def chain(node):
    """The names of the callers, for as long as each routine has exactly one."""
    callers = node["callers"]
    return [bare(callers[0]["function"])] + chain(callers[0]) if len(callers) == 1 else []


def line_of(source, mark):
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith("// " + mark))
