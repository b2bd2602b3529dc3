"""Programs, libraries, objects and archives from real compilers, with pastes from gdb and objdump."""

import shutil

import pytest

from demo.cores import collect_core
from tests.support.locating import bare, chain, line_of, locate_bytes, only_match, routine_code
from tests.support import gdb, inquest, inquest_json, run

SOURCE = "locate_ledger.cpp"


class Ledger:
    def __init__(self, programs, *flags):
        self.object = programs.build(SOURCE, "-DLIBRARY", "-c", "-fPIC", "-ffunction-sections", *flags)
        self.library = programs.build(SOURCE, "-DLIBRARY", "-shared", "-fPIC", *flags)
        self.program = programs.build(SOURCE, str(self.library), *flags)
        self.main_object = programs.build(SOURCE, "-c", *flags)


@pytest.fixture(scope="module")
def ledger(programs):
    return Ledger(programs)


@pytest.mark.parametrize("flags", [(), ("-m32",), ("-fno-plt",), ("-fcf-protection", "-Wl,-z,ibtplt")], ids=str)
def test_callers_through_tail_call_and_plt_to_a_vtable(programs, flags):
    built = Ledger(programs, *flags)
    match = only_match(locate_bytes(routine_code(built.library, "balance"), built.library, built.program))
    assert (match["function"], match["offset"], match["exact"]) == ("balance", 0, True)
    assert chain(match) == ["post_entry", "Book::close"]
    close = match["callers"][0]["callers"][0]
    assert match["callers"][0]["how"] == ("call" if "-m32" in flags else "tail-call")
    assert close["via"] == ("import" if "-fno-plt" in flags else "plt")
    assert any("vtable for Book" in reason for reason in close["unseen_callers"])


@pytest.mark.parametrize("flags", [(), ("-m32",)], ids=str)
def test_linked_bytes_are_found_in_an_archive(programs, tmp_path, flags):
    built = Ledger(programs, *flags)
    members = [shutil.copy(built.object, tmp_path / "ledger.o"), shutil.copy(built.main_object, tmp_path / "main.o")]
    run("ar", "rcs", tmp_path / "all.a", *members)
    program = programs.build(SOURCE, str(built.object), *flags)
    match = only_match(locate_bytes(routine_code(program, "balance"), tmp_path / "all.a"))
    assert (match["function"], match["exact"]) == ("balance", False) and match["file"].endswith("all.a(ledger.o)")
    assert line_of(SOURCE, "fault") in [line["line"] for line in match["listing"]]
    assert chain(match) == ["post_entry", "Book::close"]


@pytest.mark.parametrize("flavor", ["att", "intel"])
@pytest.mark.parametrize("command, tier", [("disassemble balance", "text"), ("x/8i balance", "text"),
                                           ("disassemble /rs balance", "exact"), ("x/24xb balance", "exact")])
def test_gdb_pastes(ledger, flavor, command, tier):
    paste = gdb("-ex", f"set disassembly-flavor {flavor}", "-ex", command, ledger.library)
    result = inquest_json("locate", "-", "--in", ledger.library, input=paste.encode())
    match = only_match(result)
    assert (result["tier"], match["function"], match["contradicts_symbol"]) == (tier, "balance", False)


def test_an_unknown_mnemonic_is_compared_by_its_operands(ledger):
    paste = gdb("-ex", "disassemble balance", ledger.library).replace("xor ", "exor ")
    result = inquest_json("locate", "-", "--in", ledger.library, input=paste.encode())
    assert only_match(result)["function"] == "balance" and "exor" in result["warnings"][0]


def test_a_core_gives_the_fault_with_its_inline_chain(ledger, kernel_cores, tmp_path):
    core = collect_core([ledger.program], tmp_path / "core")
    match = only_match(inquest_json("locate", core, "--in", ledger.library, ledger.program))
    assert [(bare(place["function"]), place["line"]) for place in match["fault_inline_chain"]] == [
        ("weigh", line_of(SOURCE, "fault")), ("balance", line_of(SOURCE, "inlined call"))]


def test_a_folder_tells_which_build_ran(programs, ledger, tmp_path):
    shutil.copy(ledger.library, tmp_path / "old")
    shutil.copy(programs.build(SOURCE, "-DLIBRARY", "-shared", "-fPIC", "-DRATE=7927"), tmp_path / "new")
    (tmp_path / "notes.txt").write_text("two builds")
    result = locate_bytes(routine_code(ledger.library, "balance"), tmp_path)
    assert (only_match(result)["file"], result["searched"], result["skipped"]) == (str(tmp_path / "old"), 2, 1)


def test_a_changed_constant_is_a_miss_not_a_match(programs, ledger):
    other = programs.build(SOURCE, "-DLIBRARY", "-shared", "-fPIC", "-DRATE=7927")
    code = routine_code(ledger.library, "balance")
    result = locate_bytes(code, other, status=1)
    assert result["matches"] == [] and result["nearest_miss"]["function"] == "balance"
    assert "NOT a match" in inquest("locate", "--bytes", code.hex(), "--in", other, status=1).stdout
    paste = gdb("-ex", "disassemble balance", ledger.library).encode()
    assert inquest_json("locate", "-", "--in", other, input=paste, status=1)["matches"] == []


def test_copies_and_folded_routines_are_all_named(programs, ledger):
    code = routine_code(ledger.library, "audit_debit")
    result = locate_bytes(code, ledger.library)
    assert sorted(match["function"] for match in result["matches"]) == ["audit_credit", "audit_debit"]
    assert result["narrowing"][-1]["candidates"] == 2 and result["bytes_to_narrow"] is None
    folded = programs.build(SOURCE, str(ledger.object), "-B/usr/lib/llvm-19/bin", "-fuse-ld=lld", "-Wl,--icf=all")
    match = only_match(locate_bytes(code, folded))
    assert sorted([match["function"], *match["aliases"]]) == ["audit_credit", "audit_debit"]


def test_stripped_code_gets_no_neighbours_name(programs, ledger):
    code = routine_code(programs.build(SOURCE, str(ledger.object)), "balance")
    match = only_match(locate_bytes(code, programs.build(SOURCE, str(ledger.object), "-s")))
    assert (match["function"], match["offset"]) == (None, 0) and chain(match) == [None, None]


def test_wildcards_and_a_start_inside_an_instruction(ledger):
    words = routine_code(ledger.library, "balance")[1:].hex(" ").split()
    words[4:6] = ["??", "??"]
    match = only_match(locate_bytes(" ".join(words), ledger.library))
    assert (match["function"], match["offset"]) == ("balance", 1)


@pytest.mark.parametrize("kind", ["library", "object"])
def test_a_damaged_file_fails_alone(ledger, tmp_path, kind):
    (tmp_path / "cut").write_bytes(getattr(ledger, kind).read_bytes()[:3000])
    result = locate_bytes(routine_code(ledger.library, "balance"), tmp_path, ledger.library, status=1)
    assert only_match(result)["function"] == "balance"
    assert [failure["path"] for failure in result["failed"]] == [str(tmp_path / "cut")]
    assert str(tmp_path / "cut") in locate_bytes("90 90", tmp_path / "cut", status=2)["error"]


def test_one_long_name_used_again_and_again_is_refused(tmp_path):
    source = f".set far, {'n' * 20_000}\n.rept 5000\ncall far\n.endr\n"
    run("as", "-o", tmp_path / "calls.o", input=source)
    assert "100 times its size" in locate_bytes("e8", tmp_path / "calls.o", status=2)["error"]


def test_an_unknown_byte_is_not_shown_as_zero(ledger):
    code = routine_code(ledger.library, "balance").hex(" ").split()

    def steps(pasted):
        return [step["instruction"] for step in locate_bytes(" ".join(pasted), ledger.library)["narrowing"]][:2]

    assert steps([code[0], "??", *code[2:]]) == steps(code)


@pytest.mark.parametrize("target, name", [("riscv64-linux-gnu", "riscv64"), ("aarch64_be-linux-gnu", "aarch64_be")])
def test_an_object_for_an_unsupported_cpu_is_refused_by_name(tmp_path, target, name):
    run("clang-19", f"--target={target}", "-xc", "-c", "-o", tmp_path / "other.o", "-", input="void f(void) {}")
    assert f"cannot search ELF objects for {name}" in locate_bytes("00", tmp_path / "other.o", status=2)["error"]
