"""AArch64 pastes from gdb, objdump and the kernel, in libraries, programs, objects and a core."""

import random
import re

import pytest

from tests.support.locating import chain, line_of, locate_bytes, only_match
from tests.support.other_cpus import SYSROOT, build_aarch64, qemu_user_core
from tests.support import inquest_json, run

SOURCE = "locate_ledger.cpp"
LIBRARY = ("-DLIBRARY", "-shared", "-fPIC")


def gdb(file, *commands):
    return run("gdb-multiarch", "-nx", "-batch", *(part for command in commands for part in ("-ex", command)), file)


def objdump(file, routine):
    return run("llvm-objdump-19", f"--disassemble-symbols={routine}", file)


def words_of(file, routine):
    return re.findall(r"^ *[0-9a-f]+: ([0-9a-f]{8}) ", objdump(file, routine), re.M)


def code_of(file, routine):
    return b"".join(bytes.fromhex(word)[::-1] for word in words_of(file, routine))


def locate(paste, *files, **options):
    return inquest_json("locate", "-", "--in", *files, input=paste.encode(), **options)


@pytest.fixture(scope="module")
def library(programs):
    return build_aarch64(programs, SOURCE, *LIBRARY)


@pytest.fixture(scope="module")
def library_object(programs):
    return build_aarch64(programs, SOURCE, "-DLIBRARY", "-c", "-fPIC")


@pytest.mark.parametrize("command, tier", [("disassemble balance", "text"), ("x/8i balance", "text"),
                                           ("disassemble /r balance", "exact"), ("disassemble /b balance", "exact"),
                                           ("x/23xb balance + 1", "exact"), (None, "exact")])
def test_pastes(library, command, tier):
    result = locate(gdb(library, command) if command else objdump(library, "balance"), library)
    match = only_match(result)
    assert (result["tier"], match["function"], match["contradicts_symbol"]) == (tier, "balance", False)
    assert result["narrowing"][-1]["candidates"] == 1
    assert any(line["text"].startswith("ldr") for line in match["listing"])


def test_a_kernels_code_line(library):
    words = words_of(library, "balance")[:5]
    paste = f"[   12.5] pc : balance+0x10/0x40 [ledger]\n[   12.6] Code: {' '.join(words[:4])} ({words[4]}) \n"
    result = locate(paste, library)
    assert (only_match(result)["fault_offset"], result["runs"][0]["symbol"]) == (16, "balance")


@pytest.mark.parametrize("flags", [(), ("-mbranch-protection=standard", "-Wl,-z,force-bti")], ids=str)
def test_callers_through_tail_call_and_plt_to_a_vtable(programs, library, flags):
    program = build_aarch64(programs, SOURCE, str(library), *flags)
    match = only_match(locate_bytes(code_of(library, "balance"), library, program))
    assert chain(match) == ["post_entry", "Book::close"] and match["callers"][0]["how"] == "tail-call"
    close = match["callers"][0]["callers"][0]
    assert close["via"] == "plt" and any("vtable for Book" in reason for reason in close["unseen_callers"])


def test_addresses_are_masked_across_links(programs, library, library_object):
    """Linking into a program turns the load from the GOT into other instructions."""
    program = build_aarch64(programs, SOURCE, str(library_object))
    unrelaxed = build_aarch64(programs, SOURCE, str(library_object), "-static", "-Wl,--no-relax")
    for source in (library, program, unrelaxed):
        for target in {library, program, unrelaxed, library_object} - {source}:
            result = locate_bytes(code_of(source, "balance")[1:], target)
            assert (result["tier"], only_match(result)["function"]) == ("masked", "balance")
    match = only_match(locate(gdb(unrelaxed, "disassemble balance"), library_object))
    assert chain(match) == ["post_entry"] and line_of(SOURCE, "fault") in [line["line"] for line in match["listing"]]


def test_a_paste_that_runs_into_another_routine_is_clipped(library):
    result = locate_bytes(code_of(library, "balance") + code_of(library, "audit_debit"), library)
    assert (result["tier"], only_match(result)["function"]) == ("clipped", "balance")


def test_a_changed_constant_or_offset_is_a_miss(programs, library):
    other = build_aarch64(programs, SOURCE, *LIBRARY, "-DRATE=7927")
    result = locate_bytes(code_of(library, "balance"), other, status=1)
    assert result["matches"] == [] and result["nearest_miss"]["function"] == "balance"
    assert locate(gdb(library, "disassemble balance"), other, status=1)["matches"] == []
    paste = gdb(library, "disassemble balance")
    assert "#12]" in paste and locate(paste.replace("#12]", "#16]"), library, status=1)["matches"] == []


def test_a_core_gives_the_faulting_line(kernel_cores, programs, library_object, tmp_path):
    program = build_aarch64(programs, SOURCE, str(library_object), "-static")
    match = only_match(inquest_json("locate", qemu_user_core([program], tmp_path / "core"), "--in", program))
    assert (match["function"], match["fault_line"]) == ("balance", line_of(SOURCE, "fault"))


def test_gdbs_text_for_code_that_gcc_compiled():
    """gdb and LLVM print the same instruction in different ways."""
    libc = SYSROOT / "lib" / "libc.so.6"
    text = re.search(r"\.text +\w+ +(\w+) \w+ (\w+)", run("readelf", "-SW", libc))
    start, size = (int(field, 16) for field in text.groups())
    addresses = [start + 4 * offset for offset in random.Random(1).sample(range(size // 4 - 12), 20)]
    lines = gdb(libc, *(f"x/12i {address}" for address in addresses)).splitlines()
    for i, address in enumerate(addresses):
        paste = "\n".join(lines[12 * i:12 * i + 12])
        assert hex(address) in [match["address"] for match in locate(paste, libc, "--no-callers")["matches"]], paste
