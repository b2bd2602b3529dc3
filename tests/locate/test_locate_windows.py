"""A WinDbg paste under a wrong name, against a simulated .cod listing and against real PE, PDB and COFF files."""

import os
import re
import shutil
import subprocess

import pytest

from tests.support import locate_listing
from tests.support.locating import chain, instructions, line_of, locate_bytes, only_match, windbg_paste
from tests.support import INQUEST, PROGRAMS, inquest, inquest_json, run
from tests.support import MEMORY

SOURCE = "locate_certificate.cpp"
CALLERS = ["LogCertificate", "Service::Shutdown"]


def build(folder, target="i686", base="0x10000000", *flags):
    folder.mkdir(exist_ok=True)
    run("clang-cl-19", f"--target={target}-pc-windows-msvc", "/O2", "/Z7", "/GS-", "/GR-", "/Zl", "/c", *flags,
        "/Foservice.obj", "--", PROGRAMS / SOURCE, cwd=folder)
    run("lld-link-19", "/debug", "/dll", "/noentry", "/nodefaultlib", "/map", "/Brepro", f"/base:{base}",
        "/export:DllUnregisterServer", "/out:service.dll", "service.obj", cwd=folder)
    return folder


def wrapper_code(folder):
    start = int(re.search(r"\?GetIssuerName\S+ +([0-9a-f]+)", (folder / "service.map").read_text())[1], 16)
    return instructions("-d", f"--start-address={start}", folder / "service.dll")[:12]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("pe"))


@pytest.fixture(scope="module")
def crash_site(tmp_path_factory):
    """The paste from a copy at another base, with the bytes that the loader would write; and the fault's offset."""
    folder = build(tmp_path_factory.mktemp("rebased"), base="0x6a400000")
    code = wrapper_code(folder)
    fault = next(i for i, each in enumerate(code) if each.text.startswith("call"))
    paste = windbg_paste(b"".join(each.code for each in code), code[0].address, fault, folder)
    return paste, code[fault].address - code[0].address


def copies(built, folder, *names):
    return [shutil.copy(built / name, folder) for name in names]


@pytest.fixture
def listing_case(tmp_path):
    (tmp_path / "service.cod").write_bytes(locate_listing.service_listing())
    code = locate_listing.linked_instructions()
    assert len(code) == 12
    return windbg_paste(b"".join(code), 0x6a401c4c, 4, tmp_path), tmp_path / "service.cod"


def test_twelve_instructions_against_a_long_listing(listing_case):
    paste, listing = listing_case
    assert listing.read_bytes().count(b"\n") >= 74_000
    assert listing.read_bytes().count(locate_listing.COMMON[1].encode()) == 40
    assert locate_bytes(locate_listing.COMMON[0], listing)["match_count"] == 40

    result = inquest_json("locate", paste, "--in", listing)
    match = only_match(result)
    assert (match["function"], match["offset"], match["line"]) == ("ICertificate::GetIssuerName", 3, 418)
    assert (match["fault_offset"], match["fault_line"], match["exact"]) == (19, 420, False)
    assert match["source_file"] == r"c:\src\müller\certificate.tli"
    assert match["contradicts_symbol"] and chain(match) == CALLERS
    assert "vftable" in match["callers"][0]["callers"][0]["unseen_callers"][0]
    counts = [step["candidates"] for step in result["narrowing"]]
    assert counts[0] > 1000 and counts[-1] == 1 and counts == sorted(counts, reverse=True)


def test_the_report_shows_source_fault_and_chain(listing_case):
    paste, listing = listing_case
    report = inquest("locate", paste, "--in", listing).stdout
    assert "calls this code DllUnregisterServer" in report
    assert re.search(r"get_IssuerName\(&name\);\n +=> +\+0x13 +8b 0e", report)
    assert re.search(r"<- LogCertificate +shutdown.cpp:88\n +<- Service::Shutdown", report)


def test_a_true_zero_beside_a_placeholder_is_not_masked(listing_case):
    code = locate_listing.linked_instructions()
    code[1] = code[1][:-4] + b"\1\0\0\0"
    result = locate_bytes(b"".join(code), listing_case[1], status=1)
    assert result["matches"] == [] and result["nearest_miss"]["function"] == "ICertificate::GetIssuerName"


def test_a_small_constant_is_not_taken_for_an_address(listing_case):
    code = locate_listing.linked_instructions()
    code[9] = bytes.fromhex("68 00 01 00 00")
    assert locate_bytes(b"".join(code), listing_case[1], status=1)["matches"] == []


def test_a_paste_may_run_past_the_routine(listing_case):
    code = b"".join(locate_listing.linked_instructions()[6:]) + bytes.fromhex("5e c3 cc cc cc 55 8b ec 83 ec 10")
    result = locate_bytes(code, listing_case[1])
    assert result["tier"] == "clipped" and only_match(result)["function"] == "ICertificate::GetIssuerName"


def test_x64_listing_counts_a_repeated_funclet_once(tmp_path):
    funclet = locate_listing.routine("?dtor$0@?0??run@@YAXXZ@4HA", "`run'::`1'::dtor$0", "run.cpp", [(9, "}", [
        ("48 8d 8a 20 00 00 00", "lea\t rcx, QWORD PTR guard$[rdx]"),
        ("48 8b 05 00 00 00 00", "mov\t rax, QWORD PTR ?counter@@3_KA"),
        ("e9 00 00 00 00", "jmp\t ??1Guard@@QEAA@XZ")])])
    (tmp_path / "run.cod").write_text("\n".join(funclet * 2))
    match = only_match(locate_bytes("48 8d 8a 20 00 00 00 48 8b 05 10 32 00 00 e9 44 fe ff ff", tmp_path))
    assert (match["function"], match["line"]) == ("`run'::`1'::dtor$0", 9)


def test_a_table_is_not_named_after_the_unwind_data_before_it(tmp_path):
    data = ["xdata$x\tSEGMENT", "__unwindtable$?run@@YAXXZ DD 0ffffffffH", "xdata$x\tENDS",
            "CONST\tSEGMENT", "??_7Job@@6B@ DD FLAT:?run@@YAXXZ", "CONST\tENDS"]
    (tmp_path / "run.cod").write_text("\n".join(data + locate_listing.caller("?run@@YAXXZ", "run", 9, "?step@@YAXXZ")))
    assert "vftable" in only_match(locate_bytes("6a 00 e8", tmp_path))["unseen_callers"][0]


def test_memory_does_not_grow_with_programs_times_maps(built, tmp_path):
    for number in range(1500):
        for kind in ("dll", "map"):
            os.link(built / f"service.{kind}", tmp_path / f"{number:0200}.{kind}")
    command = [INQUEST, "locate", "--bytes", "0f0b" * 9, "--in", tmp_path]
    finished = subprocess.run(["/usr/bin/time", "-qf", "%M", *command], capture_output=True, timeout=120)
    assert finished.returncode == 1 and int(finished.stderr.split()[-1]) * 1024 < MEMORY


def test_pe_and_pdb_loaded_at_another_base(built, crash_site):
    paste, fault_offset = crash_site
    match = only_match(inquest_json("locate", paste, "--in", built / "service.dll"))
    assert (match["function"], match["offset"], match["exact"]) == ("ICertificate::GetIssuerName", 0, False)
    assert (match["fault_offset"], match["fault_line"]) == (fault_offset, line_of(SOURCE, "fault"))
    assert [(place["function"], place["line"]) for place in match["fault_inline_chain"]] == [
        ("Fetch", line_of(SOURCE, "fault")), ("ICertificate::GetIssuerName", line_of(SOURCE, "inlined call"))]
    assert match["contradicts_symbol"] and chain(match) == CALLERS
    assert match["callers"][0]["line"] == line_of(SOURCE, "caller")
    assert "vftable" in match["callers"][0]["callers"][0]["unseen_callers"][0]


@pytest.mark.parametrize("names, has_lines", [(["service.dll", "service.map"], False), (["service.obj"], True)])
def test_linker_map_and_coff_object(built, crash_site, tmp_path, names, has_lines):
    match = only_match(inquest_json("locate", crash_site[0], "--in", *copies(built, tmp_path, *names)))
    assert (match["function"], match["fault_offset"]) == ("ICertificate::GetIssuerName", crash_site[1])
    assert match["fault_line"] == (line_of(SOURCE, "inlined call") if has_lines else None)
    assert chain(match) == CALLERS


@pytest.mark.parametrize("name", ["service.pdb", "service.map"])
def test_another_builds_names_are_refused(built, crash_site, tmp_path, name):
    copies(built, tmp_path, "service.dll")
    copies(build(tmp_path.parent / "other", "i686", "0x10000000", "/Od"), tmp_path, name)
    result = inquest_json("locate", crash_site[0], "--in", tmp_path)
    assert only_match(result)["function"] is None
    assert any("another build" in warning for warning in result["warnings"])


def test_a_pdb_whose_records_are_damaged_fails(built, crash_site, tmp_path):
    copies(built, tmp_path, "service.dll")
    pdb = bytearray((built / "service.pdb").read_bytes())
    procedure = re.search(rb"\x10\x11\0{4}(.{4}).{27}ICertificate::GetIssuerName\0", pdb, re.S)
    pdb[procedure.start(1)] += 1
    (tmp_path / "service.pdb").write_bytes(pdb)
    result = inquest_json("locate", crash_site[0], "--in", tmp_path, status=1)
    assert "its PDB: it is damaged" in result["failed"][0]["error"]


def test_callers_in_another_pe_through_its_imports(built, tmp_path):
    (tmp_path / "host.c").write_text(
        "int DllUnregisterServer(void); int start(void) { return DllUnregisterServer() + 2; }")
    run("clang-cl-19", "--target=i686-pc-windows-msvc", "/O2", "/Z7", "/GS-", "/Zl", "/c", "host.c", cwd=tmp_path)
    run("lld-link-19", "/debug", "/entry:start", "/subsystem:console", "/nodefaultlib", "host.obj",
        built / "service.lib", cwd=tmp_path)
    start = int(re.search(r"_DllUnregisterServer +([0-9a-f]+)", (built / "service.map").read_text())[1], 16)
    code = b"".join(each.code for each in instructions("-d", f"--start-address={start}", built / "service.dll"))
    match = only_match(locate_bytes(code, built / "service.dll", tmp_path / "host.exe"))
    assert chain(match) == ["start"] and match["callers"][0]["via"] == "import"


def test_x64_pe_and_object(tmp_path):
    folder = build(tmp_path, "x86_64", "0x180000000")
    code = b"".join(each.code for each in wrapper_code(folder))
    for name, exact in [("service.dll", True), ("service.obj", False)]:
        match = only_match(locate_bytes(code, folder / name))
        assert (match["function"], match["exact"], chain(match)) == ("ICertificate::GetIssuerName", exact, CALLERS)


def test_arm64_windows_code_is_refused_by_name(tmp_path):
    folder = build(tmp_path, "aarch64", "0x180000000")
    run("llvm-lib-19", "/out:service.lib", "service.obj", cwd=folder)
    for name, kind in [("service.dll", "PE files"), ("service.lib", "COFF objects")]:
        assert f"cannot search {kind} for aarch64" in locate_bytes("c0 03 5f d6", folder / name, status=2)["error"]
