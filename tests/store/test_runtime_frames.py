"""A store remembers its runtime frames, and every route into the store uses them."""

import pytest

from tests.support import inquest, inquest_json, sql
from tests.support.serving import serving
from tests.support.storing import MARCH, case, exported, put

pytest_plugins = ["tests.support.storing"]

HELPER = "function base::Check*"


@pytest.fixture
def frames(tmp_path):
    def write(text, name="frames"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def failed_check(case_id):
    return case(case_id, mechanism="abort", stack=["abort", "base::CheckFailed(int)", "work", "main"])


def sites(db):
    return [row["site"] for row in sql(db, "SELECT id, site FROM cases ORDER BY id")]


def lines_of(db, *flags):
    return inquest_json("runtime-frames", *flags, *db)["lines"]


def test_ingest_and_rediagnose_use_the_stored_lines(crash, new_db, frames):
    db = new_db()
    inquest("ingest", crash("null_read", name="first"), "--runtime-frames", frames("function weight_*\n"), *db)
    inquest("ingest", crash("null_read", name="second"), *db)
    result = inquest_json("rediagnose", *db)
    assert (result["rediagnosed"], result["changed"], sites(db)) == (2, 0, ["null_read"] * 2)
    assert inquest_json("show", exported(db)[0]["id"], *db)["site"] == "null_read"

    cleared = inquest_json("runtime-frames", "--clear", *db)
    assert cleared["lines"] == [] and "rediagnose" in cleared["warnings"][0]
    assert inquest_json("rediagnose", *db)["changed"] == 2 and sites(db) == ["weight_of"] * 2
    assert inquest_json("rediagnose", "--runtime-frames", frames("function weight_*\n"), *db)["changed"] == 2
    assert inquest_json("rediagnose", *db)["changed"] == 0


def test_imports_and_uploads_use_the_stored_lines(new_db, frames):
    db = new_db()
    assert put(db, [failed_check("a")], "--runtime-frames", frames(HELPER))["warnings"] == []
    put(db, [failed_check("b")])
    with serving(db) as server:
        server.upload([failed_check("c")])
        inquest("runtime-frames", "--add", frames("function work"), *db)
        server.upload([failed_check("d")])
        record = {"record": "runtime-frames", "lines": ["function main"]}
        answer = server.upload([record, {**failed_check("e"), "records": [record]}])
        assert [failure["line"] for failure in answer["failed"]] == [1] and "runtime frames" in answer["warnings"][0]
    assert sites(db) == ["work", "work", "work", "main", "main"]
    assert lines_of(db) == [HELPER, "function work"]


def test_traits_skip_the_stored_lines(new_db, frames):
    """Two populations of one cluster differ only in a frame, so the study can split them only if it sees the frame."""
    cases = [
        case(f"c{n}", time=MARCH + n * 3600, stack=["work", "base::CheckFailed" if n % 2 else "caller", "main"],
             labels={"host": "bad" if n % 2 else f"h{n}"})
        for n in range(200)
    ]
    plain, skipping = new_db(), new_db()
    put(plain, cases)
    put(skipping, cases, "--runtime-frames", frames(f"{HELPER}\nfunction caller\n"))
    assert len(inquest_json("explain", *plain)["clusters"]) == 3
    assert len(inquest_json("explain", *skipping)["clusters"]) == 1


@pytest.mark.parametrize("count", [0, 2])
def test_the_lines_move_with_an_export(new_db, frames, count):
    old, new, cases_only = new_db(), new_db(), new_db()
    put(old, map(failed_check, range(count)), "--runtime-frames", frames(HELPER))
    text = inquest("export", *old).stdout
    assert inquest_json("import", "-", *new, input=text.encode())["warnings"] == []
    assert inquest("export", *new).stdout == text
    put(new, [failed_check("later")])
    assert sites(new) == ["work"] * (count + 1)
    put(cases_only, exported(old, "--cases-only"))
    assert lines_of(cases_only) == []


def test_the_lines_can_be_listed_replaced_and_cleared(new_db, frames):
    db = new_db()
    put(db, [failed_check("a")])
    assert lines_of(db) == []
    given = frames(f"# ours\r\n  {HELPER}  \r\n\r\nmodule   LibOurs*\r\n{HELPER}\r\n")
    assert "keep their sites" in put(db, [], "--runtime-frames", given)["warnings"][0]
    assert lines_of(db) == [HELPER, "module libours*"] and sites(db) == ["base::CheckFailed"]
    listed = frames(inquest("runtime-frames", *db).stdout, "listed")
    assert inquest_json("runtime-frames", "--replace", listed, *db) == {"lines": lines_of(db), "warnings": []}
    assert lines_of(db, "--replace", frames("file */ours/*")) == ["file */ours/*"]
    assert lines_of(db, "--clear") == []
    assert lines_of(db, "--add", frames(HELPER)) == [HELPER]
    assert "keep their sites" in put(db, [{"record": "runtime-frames", "lines": ["function f"]}])["warnings"][0]


def test_bad_lines_change_nothing(db, frames):
    bad = frames(f"{HELPER}\nfunktion x\n")
    assert f"{bad}: line 2" in put(db, [failed_check("a")], "--runtime-frames", bad, status=2)["error"]
    assert not db[1].exists()
    put(db, [], "--runtime-frames", frames("function f", "good"))
    assert "line 2" in inquest_json("runtime-frames", "--replace", bad, *db, status=2)["error"]
    assert "`lines`" in put(db, [{"record": "runtime-frames", "lines": ["x"]}], status=2)["error"]
    assert "2 MiB" in put(db, [{"record": "runtime-frames", "lines": ["file " + "x" * (2 << 20)]}], status=2)["error"]
    assert lines_of(db) == ["function f"]
