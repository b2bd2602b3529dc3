"""Text and JSON output report the stored cases accurately."""

import json
import shlex

import pytest

from tests.support.serving import case, lines, two_causes
from tests.support import inquest, inquest_json


@pytest.mark.parametrize("name", ["a; echo $(b) 'c'", "--all"])
def test_a_suggested_command_takes_an_id_as_one_word(db, name):
    inquest("import", "-", *db, input=lines([{**case(1), "id": name}]))
    command = shlex.split(inquest("explain", *db).stdout.split("Example: ")[1].splitlines()[0])
    assert name in command and f"Case {name}," in inquest(*command[1:]).stdout


def test_only_frames_that_are_the_same_are_a_recursion(db):
    stacks = {"unnamed": [0x10, 0x20, 0x30, 0x40, 0x50], "deep": [0x10] * 5}
    for name, offsets in stacks.items():
        frames = [{"module": "service", "module_offset": offset} for offset in offsets]
        inquest("import", "-", *db, input=lines([{**case(1), "id": name, "stack": frames}]))
    shown = inquest("show", "unnamed", *db).stdout
    assert "service+0x50" in shown and "repeat" not in shown
    assert "repeats 5 times" in inquest("show", "deep", *db).stdout


def test_a_case_without_its_observed_part_keeps_its_registers(crash, db, tmp_path):
    source = ["--db", tmp_path / "source.db"]
    inquest("ingest", crash("null_read"), *source)
    line = json.loads(inquest("export", *source).stdout)
    del line["observed"]
    inquest("import", "-", *db, input=lines([line]))
    whole, cut = (inquest_json("show", line["id"], *store) for store in (source, db))
    assert (cut["architecture"], cut["registers"], cut["pid"]) == (whole["architecture"], whole["registers"], None)
    assert "Registers at the fault" in inquest("show", line["id"], "--registers", *db).stdout


def test_a_tie_is_settled_only_by_the_very_module_that_the_evidence_names(db):
    cases = two_causes()
    for crash in cases:
        if len(crash["modules"]) > 1:
            crash["modules"] = [*crash["modules"], {"name": "libunwind-x86_64.so.8", "version": "1"}]
        if crash["mechanism"] == "context-clobbered":
            crash["suspect_module"] = "libunwind"
    inquest("import", "-", *db, input=lines(cases))
    assert any(" or module libunwind" in entry["sentence"] for entry in inquest_json("explain", *db)["conclusions"])
