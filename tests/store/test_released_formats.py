"""What each released version stored still opens, whole."""

import contextlib
import json
import lzma
import sqlite3
from pathlib import Path

import pytest

from tests.released.answers import stacks_answers, stored_answers
from tests.support.storing import case, put
from tests.support import inquest_json, sql

RELEASED = sorted(path.parent for path in (Path(__file__).parents[1] / "released").glob("*/cases.db.xz"))


@pytest.fixture(params=RELEASED, ids=lambda folder: folder.name)
def released(request):
    return lambda name: lzma.decompress((request.param / f"{name}.xz").read_bytes())


def assert_holds(now, then, place="the answers"):
    """Fields may have been added since; nothing else may differ."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{place} lacks {key}"
            assert_holds(now[key], value, f"{place}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for number, pair in enumerate(zip(now, then)):
            assert_holds(*pair, f"{place}[{number}]")
    else:
        assert now == then, place


def test_todays_format_has_a_stored_example(db):
    put(db, [case("c1")])
    with contextlib.closing(sqlite3.connect(db[1])) as database:
        [version] = database.execute("PRAGMA user_version").fetchone()
    assert str(version) in [folder.name for folder in RELEASED]


def test_a_database_gives_the_same_answers(released, db):
    db[1].write_bytes(released("cases.db"))
    assert_holds(stored_answers(db), json.loads(released("answers.json"))["store"])
    [successor] = inquest_json("explain", "an-old-id", *db)["clusters"]
    assert successor["site"] == "Tree::update"


def test_a_database_takes_new_cases_and_new_diagnoses(released, db):
    db[1].write_bytes(released("cases.db"))
    before = sql(db, "SELECT id, signal, pc FROM cases ORDER BY id")
    assert inquest_json("rediagnose", *db)["failed"] == []
    assert sql(db, "SELECT id, signal, pc FROM cases ORDER BY id") == before
    assert put(db, [case("later")])["added"] == 1
    assert sql(db, "PRAGMA integrity_check") == [{"integrity_check": "ok"}]


def test_an_export_gives_the_same_answers(released, db):
    inquest_json("import", "-", *db, input=released("export.jsonl"))
    assert_holds(stored_answers(db), json.loads(released("answers.json"))["store"])


def test_saved_stacks_give_the_same_answers(released):
    assert_holds(stacks_answers(released("saved.stacks")), json.loads(released("answers.json"))["stacks"])
