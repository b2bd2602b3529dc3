"""Callers through vtables, tables of pointers and OpenMP, and the size of the printed tree."""

import re

import pytest

from tests.support import inquest, inquest_json, run
from tests.support.locating import bare, dispatch_program, line_of, only_match
from tests.support.other_cpus import build_aarch64

SOURCE = "locate_dispatch.cpp"
BUILDS = {
    "gcc": dispatch_program,
    "gcc -O0": lambda programs: dispatch_program(programs, "-O0"),
    "fixed addresses": lambda programs: dispatch_program(programs, "-no-pie", "-fno-pie"),
    "exported": lambda programs: dispatch_program(programs, "-shared", "-fPIC"),
    "clang": lambda programs: programs.build(SOURCE, compiler="clang++-19"),
    "aarch64": lambda programs: build_aarch64(programs, SOURCE),
}


def routine(program, name):
    return only_match(inquest_json("locate", f"{name}+0x0", "--in", program))


def candidates(match):
    return [(bare(one["function"]), one["line"], one["via"]) for one in match["candidate_callers"]]


@pytest.mark.parametrize("build", BUILDS)
def test_a_virtual_routine_has_the_calls_of_its_slot_only(programs, build):
    match = routine(BUILDS[build](programs), "Sharpen::compute")
    assert match["callers"] == [] and candidates(match) == [("run_stage", line_of(SOURCE, "virtual call"), "vtable")]
    assert "Stage" in match["candidate_callers"][0]["evidence"]
    assert match["candidate_callers"][0]["callers"][0]["function"] == "main"


@pytest.mark.parametrize("build", ["gcc", "fixed addresses", "clang", "aarch64"])
def test_tables_of_pointers(programs, build):
    program = BUILDS[build](programs)
    assert candidates(routine(program, "on_drop")) == [("dispatch", line_of(SOURCE, "call through an array"), "table")]
    found = candidates(routine(program, "flush_disk"))
    assert ("flush_device", line_of(SOURCE, "call through a member"), "table") in found
    assert "open_device" not in [name for name, _, _ in found]


def test_a_stripped_vtable_is_known_by_its_type_information(programs, tmp_path):
    program = dispatch_program(programs)
    run("strip", "-o", tmp_path / "server", program)
    address = routine(program, "Sharpen::compute")["address"]
    match = only_match(inquest_json("locate", f"server+{address}", "--in", tmp_path / "server"))
    assert [one["address"] for one in match["candidate_callers"]] == [routine(program, "run_stage")["address"]]


def test_a_call_that_the_compiler_guessed(tmp_path):
    (tmp_path / "one.cpp").write_text("struct A { virtual int f(int) = 0; }; struct B : A { int f(int) override; };\n"
                                      "int B::f(int x) { return x * 77; } int use(A* a) { return a->f(3) + 1; }\n"
                                      "int main() {}\n")
    run("g++", "-O2", "-o", tmp_path / "one", tmp_path / "one.cpp")
    assert [name for name, _, _ in candidates(routine(tmp_path / "one", "B::f"))] == ["use"]
    assert "?- candidate: use(A*)" in inquest("locate", "B::f+0x0", "--in", tmp_path / "one").stdout


@pytest.mark.parametrize("stripped", [False, True])
def test_an_openmp_region_leads_to_its_parent(programs, tmp_path, stripped):
    program = dispatch_program(programs)
    region = re.search(r"(\w+) t scale\._omp_fn", run("nm", program))[1]
    run("objcopy", *["--strip-all"] * stripped, program, tmp_path / "server")
    [parent] = only_match(inquest_json("locate", f"server+0x{region}", "--in", tmp_path / "server"))["callers"]
    assert (parent["address"], parent["via"]) == (routine(program, "scale")["address"], "openmp")


def test_the_default_tree_fits_a_screen():
    def tree(*options):
        return inquest("locate", "libc.so.6(malloc+0x0)", *options).stdout.split("Callers\n")[1].splitlines()

    assert len(tree()) <= 26 < 100 < len(tree("--all-callers")) and "--all-callers" in tree()[-1]
