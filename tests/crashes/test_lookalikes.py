"""Crashes that resemble another mechanism, and states that are slow to read."""

import resource
import struct

import pytest

from tests.support.elf_core import Core
from tests.support.minidump_writer import LINUX, CoreContents, elf_modules, write_minidump
from tests.support import CPU_SECONDS, inquest_json


@pytest.fixture
def lookalike(crash, programs):
    program = programs.build("lookalikes.cpp", "-no-pie", "-fno-pie")
    return lambda mode, **options: crash(mode, program=program, **options)


@pytest.mark.parametrize("code, name", [(4, "BUS_MCEERR_AR"), (5, "BUS_MCEERR_AO")])
def test_a_hardware_memory_error_is_not_the_programs_fault(crash, tmp_path, code, name):
    """Simulated: only the signal's code is changed."""
    core = Core(crash("shrunken_file"))
    struct.pack_into("<i", core.content, core.note(Core.SIGNAL) + 8, code)
    case = inquest_json("show", core.save(tmp_path / "core"))
    assert (case["mechanism"], case["site"], case["signal_code"]) == ("unknown", None, name)
    assert "hardware" in case["summary"] and case["fault_address"].endswith("028")


def test_an_index_of_zero_is_not_a_null_pointer(lookalike):
    assert inquest_json("show", lookalike("store_to_first_constant"))["mechanism"] == "wild-pointer"


@pytest.mark.parametrize("mode, is_overrun", [("write_past_a_mapping", True), ("read_only_store", False)])
def test_an_overrun_must_start_in_memory_that_allows_the_access(show, mode, is_overrun):
    assert any("overrun" in sentence for sentence in show(mode)["evidence"]) == is_overrun


def test_a_divisor_that_the_dump_lacks_is_not_taken_for_zero(lookalike, tmp_path):
    """A minidump has no thread pointer."""
    core = CoreContents(lookalike("overflow_by_thread_local"))
    dump = write_minidump(tmp_path / "dump", core, LINUX, elf_modules(core), (*core.signal(), []))
    case = inquest_json("show", dump)
    assert (case["mechanism"], case["measurements"]["mnemonic"]) == ("unknown", "idiv")


def test_a_handler_is_not_judged_by_its_name(lookalike, show):
    assert inquest_json("show", lookalike("aborted_by_child"))["mechanism"] == "external-signal"
    assert any("(fatal_handlers::reraise)" in sentence for sentence in show("null_read", "reraise")["evidence"])


@pytest.mark.parametrize("mode, mechanism", [("nested_handlers", "null-dereference"),
                                             ("null_call_after_long_run", "null-call")])
def test_time_is_not_quadratic(lookalike, mode, mechanism):
    core = lookalike(mode, limits="ulimit -c unlimited; ulimit -s 65536")
    seconds = CPU_SECONDS // 5
    case = inquest_json("show", core, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds)))
    assert case["mechanism"] == mechanism
