"""A program's own fatal helpers, which no list knows."""

import pytest

from tests.support import GLIBC, crashing_frames, inquest_json, run

# From 2.37, glibc formats so near the top of the stack that abort() overwrites the text, and only the format is left.
KEEPS_TEXT = GLIBC < (2, 37)
DEATHS = [
    ("open_table", "abort", "table 2 has no index" if KEEPS_TEXT else "table %ld has no index"),
    ("parse_row", "abort", f"a row of {2 if KEEPS_TEXT else '%ld'} columns is too wide"),
    ("merge_runs", "abort", "too few runs to merge"),
    ("seal_run", "abort", "the run is empty"),
    ("load_all", "out-of-memory", f"out of memory for {2 << 46 if KEEPS_TEXT else '%zu'} bytes"),
    ("close_log", "abort", "2 " * KEEPS_TEXT + "records were never written"),
    ("trim_cache", "abort", None),
]
BUILDS = [("gcc", "-O2"), ("gcc", "-O0"), ("clang-19", "-O2")]


@pytest.mark.parametrize("compiler, level", BUILDS)
@pytest.mark.parametrize("mode, mechanism, message", DEATHS)
def test_the_crash_is_filed_under_the_helpers_caller(shop, compiler, level, mode, mechanism, message):
    case = inquest_json("show", shop.crash(shop.compile("helpers.c", f"{level} -lm", compiler), mode).core)
    assert (case["mechanism"], case["site"], case["message"]) == (mechanism, mode, message)
    assert any("is a helper" in sentence for sentence in case["evidence"]) == (mode != "close_log")


@pytest.mark.parametrize("mode, mechanism, message", DEATHS)
def test_stripping_changes_only_the_name(shop, tmp_path, mode, mechanism, message):
    program = shop.compile("helpers.c", "-lm")
    run("strip", program, "-o", tmp_path / "helpers")
    core = shop.crash(tmp_path / "helpers", mode).core
    case = inquest_json("show", core)
    assert (case["mechanism"], case["message"]) == (mechanism, message)
    named = crashing_frames(inquest_json("show", core, "--exe", program))
    assert case["site"] == "helpers+" + next(frame["module_offset"] for frame in named if frame["function"] == mode)


def test_a_static_programs_site_is_not_in_the_c_library(shop):
    case = inquest_json("show", shop.crash(shop.compile("helpers.c", "-static -lm"), "split_angle").core)
    assert "remquo" in crashing_frames(case)[0]["function"] and case["site"] == "split_angle"


def test_the_command_line_and_the_name_it_was_started_by(shop, tmp_path, db):
    (tmp_path / "indexer").symlink_to(shop.compile("helpers.c", "-lm"))
    arguments = [str(tmp_path / "indexer"), "open_table", "3", "two words", "", "x" * 200]
    core = shop.crash(*arguments).core
    case = inquest_json("show", core)
    assert (case["program"], case["command_line"], case["source"]) == ("indexer", arguments, "core")
    inquest_json("ingest", core, "--no-memory", *db)
    stored = inquest_json("show", case["id"], *db)
    assert (stored["program"], stored["command_line"]) == ("indexer", None)
