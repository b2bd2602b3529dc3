"""Layouts, runtimes and stacks that have broken other tools."""

import re
import struct

import pytest

from demo.cores import collect_core
from tests.support.elf_core import Core, file_offset
from tests.support import PROGRAMS, crashing_frames, inquest_json, names, run

CALLERS = ["null_write", "run_mode", "middle", "outer", "main"]


@pytest.fixture
def plain(kernel_cores, tmp_path):
    """Builds plain.c, and gives a function from a mode to its case."""

    def build(compiler, *flags):
        run(compiler, "-O2", "-g", PROGRAMS / "plain.c", "-o", tmp_path / "plain", *flags)
        return lambda mode: inquest_json("show", collect_core([tmp_path / "plain", mode], tmp_path / "core"))

    return build


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("layout", ["-pie", "-no-pie", "-static"])
def test_every_linker_and_layout_gives_the_same_frames(plain, linker, layout):
    show = plain("gcc", f"-fuse-ld={linker}", layout)
    for mode, mechanism, first in [("handled", "null-dereference", "store"), ("assert", "assertion", "check")]:
        case = show(mode)
        stack = names(crashing_frames(case))
        assert (case["mechanism"], case["site"], case["warnings"]) == (mechanism, first, [])
        assert stack[stack.index(first):][:3] == [first, "work", "main"] and stack[-1] == "_start"
        assert [module["name"] for module in case["modules"]].count("plain") == 1


@pytest.mark.parametrize("flags", [(), ("-static",)], ids=str)
def test_musl_whose_signal_trampoline_has_no_tables(plain, flags):
    show = plain("musl-gcc", "-Wl,--build-id", *flags)
    case = show("handled")
    assert (case["signal"], case["mechanism"]) == ("SIGSEGV", "null-dereference")
    assert names(crashing_frames(case))[:3] == ["store", "work", "main"]
    case = show("assert")
    assert (case["mechanism"], case["site"]) == ("assertion", "check")


def test_functions_merged_by_the_linker_are_all_named(plain):
    frame = crashing_frames(plain("gcc", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all")("merged"))[0]
    assert sorted([frame["function"], *frame["aliases"]]) == ["store", "store_again"]


def test_an_interrupted_frame_is_looked_up_at_its_own_address(plain):
    """The fault is at the function's first byte, so the byte before is another's, or nobody's."""
    case = plain("gcc")("first")
    assert case["measurements"]["handler"] == "same-stack" and names(crashing_frames(case))[:2] == ["trap", "work"]


def test_a_static_function_in_a_stripped_library_has_no_name(kernel_cores, tmp_path):
    (tmp_path / "exports").write_text("{ global: work; main; local: *; };")
    run("gcc", "-O2", "-shared", "-fPIC", "-s", f"-Wl,--version-script={tmp_path}/exports", PROGRAMS / "plain.c",
        "-o", tmp_path / "libplain.so")
    run("gcc", tmp_path / "libplain.so", "-o", tmp_path / "plain")
    frames = crashing_frames(inquest_json("show", collect_core([tmp_path / "plain", "fault"], tmp_path / "core")))
    assert [(frame["module"], frame["function"]) for frame in frames[:2]] == [
        ("libplain.so", None), ("libplain.so", "work")]


def test_tables_with_argument_sizes(programs, show):
    program = programs.crasher()
    assert "DW_CFA_GNU_args_size" in run("readelf", "--debug-dump=frames", program)
    frames = crashing_frames(show("pushed_arguments"))
    assert names(frames)[:4] == ["null_write", "takes_many", "pushed_arguments", "run_mode"]
    assert {frame["trust"] for frame in frames[1:]} == {"cfi"}


def test_a_stack_that_crosses_a_signal_frame(show):
    stack = names(crashing_frames(show("fault_in_signal_handler")))
    assert stack[0] == "null_write" and "fault_in_signal_handler" in stack[stack.index("<signal handler called>"):]
    assert stack[-1] == "_start"


def test_the_vdso_is_read_from_the_core(crash, tmp_path):
    core = Core(crash("fault_in_vdso"))
    case = inquest_json("show", core.save(tmp_path / "core"))
    offset = file_offset(tmp_path / "core", int(case["registers"]["rip"], 16))
    core.content[offset:offset + 2] = b"\x0f\x0b"
    assert inquest_json("show", core.save(tmp_path / "core"))["measurements"]["instruction"] == "ud2"
    assert case["measurements"]["instruction"].startswith("mov")


def test_more_segments_than_a_header_can_count(crash, tmp_path):
    """Simulated: the usual vm.max_map_count is just too low for the kernel to write such a core."""
    core = Core(crash("null_write")).with_segments(70_000)
    assert struct.unpack_from("<H", core.content, 56) == (0xFFFF,)
    case = inquest_json("show", core.save(tmp_path / "core"))
    assert names(crashing_frames(case))[:5] == CALLERS and case["warnings"] == []


@pytest.mark.parametrize("level", ["0", "2"])
def test_a_rust_panic_that_aborts_is_filed_at_the_users_function(kernel_cores, tmp_path, level):
    run("/usr/bin/rustc", "-g", "-Cpanic=abort", f"-Copt-level={level}", PROGRAMS / "panics.rs",
        "-o", tmp_path / "panics")
    for mode in ("explicit", "unwrap", "index", "fault"):
        case = inquest_json("show", collect_core([tmp_path / "panics", mode], tmp_path / "core"))
        assert case["mechanism"] == ("null-dereference" if mode == "fault" else "panic")
        assert case["site"] == f"panics::{mode}"
        assert not any(re.search(r"\$LT\$|::h[0-9a-f]{16}", name or "") for name in names(crashing_frames(case)))
