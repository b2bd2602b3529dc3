"""Everyday pastes, from the tools that print them."""

import json
import random
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import PROGRAMS, gdb, inquest, inquest_json, run
from tests.support.locating import dispatch_program, instructions, line_of, locate_text, only_match, routine_code

SOURCE = "locate_dispatch.cpp"
LIBC = Path("/lib/x86_64-linux-gnu/libc.so.6")


@pytest.fixture(scope="module")
def program(programs):
    return dispatch_program(programs)


def at_the_crash(program, *commands):
    return gdb("-ex", "run", *[part for command in commands for part in ("-ex", command)], program)


def is_the_fault(match):
    return (match["function"], match["fault_line"]) == ("tally", line_of(SOURCE, "fault"))


@pytest.mark.parametrize("number", range(15, 21))
def test_reported_pastes(samples, tmp_path, number):
    folder = samples.parent / "cases" / "pastes"
    case = next(one for one in json.loads((folder / "expected.json").read_text()) if one["file"][:2] == str(number))
    subprocess.run(["sh", folder / case["file"]], cwd=tmp_path, check=True)
    result = inquest_json(*[word for word in shlex.split(case["command"])[1:] if word != "--json"], cwd=tmp_path)
    found = {**only_match(result), "match_count": result["match_count"], "runs": len(result["runs"])}
    expected = {key: value for key, value in case["expected"].items() if key != "note"}
    assert {key: found[key] for key in expected} == expected
    assert found["build_unproven"] == ("note" in case["expected"])


@pytest.mark.parametrize("command", ["disassemble $rip-{},+64", "disassemble /r $rip-{},+64", "x/16i $rip-{}"])
@pytest.mark.parametrize("flavor", ["att", "intel"])
def test_a_paste_from_any_distance_before_the_fault(program, command, flavor):
    commands = [part for distance in range(1, 41) for part in ("echo @@\\n", command.format(distance))]
    pastes = at_the_crash(program, f"set disassembly-flavor {flavor}", *commands).split("@@\n")[1:]
    assert len(pastes) == 40
    for paste in pastes:
        match = only_match(locate_text(paste, program))
        assert match["function"] == "tally" and not any("coincidence" in note for note in match["notes"]), paste
        assert "=>" not in paste or is_the_fault(match), paste


def test_false_instructions_do_not_excuse_other_code(program):
    paste = "0x401000: mov $0x11,%ebx\n0x401005: add $0x1,%rcx\n0x401009: and $0x3,%eax\n0x40100c: ret\n"
    assert locate_text(paste, program, status=1)["matches"] == []


@pytest.mark.parametrize("command", ["disassemble /m", "disassemble /s", "disassemble /mr", "disassemble $pc,+1"])
def test_source_lines_and_the_stop_line_are_not_code(program, command):
    result = locate_text(at_the_crash(program, command), program)
    assert len(result["runs"]) == 1 and is_the_fault(only_match(result))


def test_disassemble_m_leaves_out_what_was_inlined_from_a_header(tmp_path):
    (tmp_path / "mix.h").write_text("static inline long mix(long a) { return a * 0x5bd1e995 ^ a >> 13; }\n")
    (tmp_path / "sum.c").write_text('#include "mix.h"\nlong sum(long* p, int n) {\n long s = 0;\n'
                                    " for (int i = 0; i < n; i++)\n  s += mix(p[i]) + 77;\n return s;\n}\n")
    run("gcc", "-O2", "-g", "-shared", "-o", tmp_path / "sum.so", tmp_path / "sum.c")
    paste = gdb("-ex", "disassemble /m sum", tmp_path / "sum.so")
    assert "0x5bd1e995" not in paste
    assert only_match(locate_text(paste, tmp_path / "sum.so"))["function"] == "sum"


def as_perf_prints(listing, line):
    lines = []
    for i, (address, text) in enumerate(re.findall(r"^ *([0-9a-f]+):\t(.*)$", listing, re.M)):
        short = re.sub(r"^nop.*", "nop", re.sub(r"^(j\w+) .*", r"↓ \1 30", text)).replace("ret", "← ret")
        label = "30:" if i == 5 else ""
        lines += [line.format(share=f"{i * 1.5:7.2f}" if i % 2 else " " * 7, all=f"{i:7.2f}", address=address,
                              text=text, short=short, label=label), "            int sum = test(row);"]
    return "\n".join(lines)


@pytest.mark.parametrize("line", ["{all} :   {address}:   {text}", "{share}   {label:3}   {short}",
                                  "{share} │{label:3}   {short}"], ids=["stdio", "stdio2", "tui"])
def test_perf_annotate(program, line):
    """Simulated from objdump's text, because a test machine may not allow perf."""
    listing = run("objdump", "-d", "--no-show-raw-insn", "--disassemble=tally", program)
    assert only_match(locate_text(as_perf_prints(listing, line), program))["function"] == "tally"


@pytest.mark.skipif(not shutil.which("lldb-19"), reason="lldb-19 is not installed")
@pytest.mark.parametrize("option", ["", "-b"])
def test_lldb_on_a_file_names_the_file(program, option):
    paste = run("lldb-19", "-b", "-o", f"disassemble {option} -n tally", program)
    assert only_match(locate_text(paste, cwd=program.parent))["function"] == "tally"


@pytest.mark.parametrize("options", [["--no-show-raw-insn"], ["--no-show-raw-insn", "-Mintel"], []], ids=str)
def test_mnemonics_without_addresses(program, options):
    paste = run("objdump", "-d", "--no-addresses", *options, "--disassemble=tally", program)
    assert only_match(locate_text("Could you call me, or test this in main?\n" + paste, program))["function"] == "tally"


def test_a_compilers_listing_has_decimal_numbers_and_no_padding(program):
    listing = run("g++", "-O2", "-fopenmp", "-S", "-o", "-", PROGRAMS / SOURCE)
    paste = listing[listing.index("\ntally:"):].split(".cfi_endproc")[0]
    assert is_the_fault(only_match(locate_text(re.sub(r"(?m)^(\tmovq\t8\()", r"=> \1", paste), program)))
    assert locate_text(paste.replace("$40009", "$40010"), program, status=1)["matches"] == []


def test_valgrinds_bytes(tmp_path):
    (tmp_path / "wide.c").write_text('int main(int c, char** v) { asm("vpaddd 64(%0), %%zmm1, %%zmm2" :: "r"(v)); }')
    run("gcc", "-O1", "-o", tmp_path / "wide", tmp_path / "wide.c")
    report = subprocess.run(["valgrind", tmp_path / "wide"], capture_output=True, text=True, cwd=tmp_path).stderr
    assert only_match(locate_text(report, tmp_path / "wide"))["function"] == "main"


@pytest.mark.parametrize("form", ["instruction bytes: {}", "{}"])
@pytest.mark.parametrize("prefix", ["0x", ""])
def test_bytes_of_one_digit(program, form, prefix):
    code = routine_code(program, "tally")[14:46]
    assert min(code) < 16
    paste = form.format(" ".join(f"{'0x' if 'bytes' in form else prefix}{byte:x}" for byte in code))
    assert only_match(locate_text(paste, program))["offset"] == 14


def test_redis_marks_the_fault_and_names_its_program(program):
    code = routine_code(program, "tally")
    report = ("7:M 01 Mar 2026 07:51:40.720 # Crashed running the instruction at: 0x55000000100e\n"
              f"Symbol: tally (base: 0x550000001000)\nModule: {program} *:6379 (base 0x550000000000)\n"
              f"7:M 01 Mar 2026 07:51:40.723 # dump of function (hexdump of {len(code)} bytes):\n{code.hex()}\n")
    assert only_match(locate_text(report))["fault_offset"] == 14


@pytest.mark.parametrize("syntax", ["att", "intel"])
def test_avx512_without_bytes(syntax):
    """glibc's string routines have scaled displacements and comparisons into mask registers."""
    listing = run("objdump", "-d", "--no-show-raw-insn", "-M", syntax, LIBC)
    lines = re.findall(r"^ *[0-9a-f]+:\t.*$", listing, re.M)
    starts = [i for i, line in enumerate(lines) if re.search(r"zmm|[xy]mm(1[6-9]|[23]\d)|\bk[1-7]\b", line)]
    if not starts:
        pytest.skip("this C library has no AVX-512 code")
    for start in random.Random(1).sample(starts, 40):
        result = locate_text("\n".join(lines[start:start + 6]), LIBC, "--no-callers")
        assert "0x" + lines[start].split(":")[0].strip() in [match["address"] for match in result["matches"]]
        assert not any("unknown mnemonics" in warning for warning in result["warnings"])


def test_text_in_a_large_file_is_found_by_its_numbers():
    library = Path("/usr/lib/llvm-19/lib/libLLVM.so.19.1").resolve()
    start = int(re.search(r"(\w+) T LLVMParseBitcodeInContext2\b", run("nm", "-D", library))[1], 16)
    code = instructions("-d", f"--start-address={start}", f"--stop-address={start + 140}", library)
    code = [one for one in code if one.address < start + 120]
    # The second starts inside the 32-bit immediate or displacement of an instruction.
    for first in (start, next(one.address for one in code if len(one.code) > 4) + 2):
        paste = run("objdump", "-d", "--no-show-raw-insn", f"--start-address={first}",
                    f"--stop-address={code[-2].address}", library)
        result = locate_text(paste, library, "--no-callers")
        assert only_match(result)["address"] == result["runs"][0]["address"]


def test_the_headline_describes_the_faulting_instruction(program):
    paste = at_the_crash(program, "disassemble $rip-100,+120")
    match = only_match(locate_text(paste, program))
    text = inquest("locate", "-", "--in", program, input=paste.encode()).stdout
    first, fault = (int(re.search(rf"(?m)^{mark} (0x\w+).*:\t(?!\(bad\))", paste)[1], 16) for mark in ("  ", "=>"))
    assert match["offset"] < 0 and int(match["fault_address"], 16) - int(match["address"], 16) == fault - first
    assert f"tally+{match['fault_offset']:#x}\n  in     {program} at {match['fault_address']}\n" in text


def test_a_near_miss_claims_nothing(program):
    code = bytearray(routine_code(program, "tally")[14:54])
    code[6] ^= 0x40
    paste = f"app!Other+0x10:\n00401000 {code.hex(' ')}\n"
    miss = locate_text(paste, program, "--no-similar", status=1)["nearest_miss"]
    assert (miss["function"], miss["notes"], miss["contradicts_symbol"]) == ("tally", [], False)
