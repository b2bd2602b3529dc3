"""Where nothing matches, the routine is found in another build. GoogleTest's source is the real program here."""

import shutil
from pathlib import Path

import pytest

from bench.rebuilds import BUILDS, random_pastes, routine_name
from demo.cores import collect_core
from tests.support import GLIBC, gdb, inquest, inquest_json, run
from tests.support.locating import dispatch_program, line_of, locate_text
from tests.support.other_cpus import build_aarch64

SOURCE = "locate_dispatch.cpp"
GOOGLETEST = Path("/usr/src/googletest/googletest")


@pytest.fixture(scope="module")
def googletest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("googletest")

    def build(kind):
        if not (folder / kind).exists():
            run(*BUILDS[kind], "-shared", "-fPIC", "-I", GOOGLETEST, "-I", GOOGLETEST / "include", "-o", folder / kind,
                *[GOOGLETEST / "src" / f"gtest{part}.cc" for part in ("", "-filepath", "-port")])
        return folder / kind

    return build


@pytest.fixture(scope="module")
def paste(programs):
    """Without the routine's name."""
    return gdb("-ex", "run", "-ex", "x/12i $pc-10", dispatch_program(programs)).replace("tally", "other")


def search(paste, *files):
    return locate_text(paste, *files, "--no-callers", status=None)


@pytest.mark.parametrize("kind, least", [("hardened", 70), ("O1", 43)])
def test_random_pastes_are_among_the_first_three(googletest, kind, least):
    """Its many identical instances of templates make this harder than any program of bench/similar.py."""
    found = 0
    for i, paste in enumerate(random_pastes(googletest("original"), 100, seed=5)):
        result = search(paste.text if i % 2 else paste.with_bytes, googletest(kind))
        assert not (result["matches"] and result["similar"])
        names = dict.fromkeys(routine_name(one["symbol"] or "") for one in result["matches"] + result["similar"])
        found += paste.routine in list(names)[:3]
    print(f"{kind}: {found} of 100")
    assert found >= least


def test_an_unrelated_program_seldom_has_a_confident_candidate(googletest):
    results = [search(paste.text, "/usr/bin/lua5.4") for paste in random_pastes(googletest("original"), 100, seed=6)]
    # Debian 13's compiler and Lua give one more than Debian 12's may.
    allowed = 2 if GLIBC < (2, 41) else 3
    assert sum(one["score"] >= 0.5 for result in results for one in result["similar"]) <= allowed
    assert sum(result["similar"] == [] for result in results) >= 80


@pytest.mark.parametrize(
    "flags, compiler", [(["-O1"], "g++"), (["-O1", "-c"], "g++"), (["-O1"], "clang++-19")], ids=str
)
def test_a_candidate_has_its_line_and_is_no_match(programs, paste, flags, compiler):
    rebuilt = programs.build(SOURCE, "-Wno-unknown-pragmas", *flags, compiler=compiler)
    result = locate_text(paste, rebuilt, status=1)
    best = result["similar"][0]
    assert (result["matches"], result["tier"]) == ([], None)
    assert (best["function"], best["line"], best["file"]) == ("tally", line_of(SOURCE, "fault"), str(rebuilt))
    assert [row["pasted"].startswith("mov 0x8(") for row in best["comparison"] if row["faulting"]] == [True]
    text = inquest("locate", "-", "--in", rebuilt, input=paste.encode(), status=1).stdout
    assert text.startswith("No match") and "NOT a match: tally" in text and "in 10" in text
    assert locate_text(paste, rebuilt, "--no-similar", status=1)["similar"] == []


def test_each_syntax_gives_the_score_of_the_bytes(programs):
    program, rebuilt = dispatch_program(programs), dispatch_program(programs, "-O1")
    pastes = [run("objdump", "-d", "--disassemble=tally", *options, program)
              for options in ([], ["--no-show-raw-insn"], ["--no-show-raw-insn", "-Mintel"])]
    pastes.append(run("llvm-objdump-19", "--disassemble-symbols=tally", "--no-show-raw-insn", program))
    pairs = [[row["offset"] for row in search(paste, rebuilt)["similar"][0]["comparison"]] for paste in pastes]
    assert pairs == [pairs[0]] * len(pastes)


def test_a_core_is_found_in_a_rebuild(programs, kernel_cores, tmp_path):
    core = collect_core([dispatch_program(programs)], tmp_path / "core")
    best = inquest_json("locate", core, "--in", dispatch_program(programs, "-O1"), status=1)["similar"][0]
    assert (best["function"], best["line"]) == ("tally", line_of(SOURCE, "fault"))
    assert inquest_json("locate", core)["matches"][0]["function"] == "tally"


@pytest.mark.parametrize("options", [[], ["--no-show-raw-insn"]], ids=str)
def test_aarch64(programs, options):
    paste = run("llvm-objdump-19", "--disassemble-symbols=tally", *options, build_aarch64(programs, SOURCE))
    result = search(paste.replace("tally", "other"), build_aarch64(programs, SOURCE, "-Oz"))
    assert result["similar"][0]["function"] == "tally" and result["similar"][0]["score"] > 0.5


def test_the_index_is_kept_and_a_damaged_one_is_made_again(googletest, tmp_path, monkeypatch):
    monkeypatch.setenv("INQUEST_CACHE", str(tmp_path / "cache"))
    paste = next(one.text for one in random_pastes(googletest("original"), 50, seed=7)
                 if search(one.text, googletest("O1"))["similar"])
    first = search(paste, googletest("O1"))["similar"]
    [index] = (tmp_path / "cache").glob("*.features*")
    content, inode = index.read_bytes(), index.stat().st_ino
    copy = shutil.copy(googletest("O1"), tmp_path / "copy")
    assert search(paste, copy)["similar"][0]["symbol"] == first[0]["symbol"] and index.stat().st_ino == inode
    index.write_bytes(content[:-4000] + b"\xff" * 3999)
    assert search(paste, googletest("O1"))["similar"] == first and index.read_bytes() == content


def test_files_past_the_memory_budget_are_searched_in_turn(programs, paste, tmp_path):
    """Only the first 32 MiB of files stay open."""
    library = programs.build("locate_ledger.cpp", "-DLIBRARY", "-shared", "-fPIC")
    files = [library, programs.build("locate_ledger.cpp", str(library)), dispatch_program(programs, "-O1")]
    for number, file in enumerate(files):
        with open(shutil.copy(file, tmp_path / f"file{number}"), "ab") as padded:
            padded.truncate(40 << 20)
    assert search(paste, tmp_path)["similar"][0]["function"] == "tally"
    match = inquest_json("locate", "post_entry+0x0", "--in", tmp_path)["matches"][0]
    assert [caller["file"] for caller in match["callers"]] == [str(tmp_path / "file1")]
