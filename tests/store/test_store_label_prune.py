"""label and prune, on both engines."""

import os
import pty
import subprocess

import pytest

from tests.support.storing import MARCH, case, exported, labels_of, other_records, put, random_cases
from tests.support import INQUEST, inquest, inquest_json

pytest_plugins = ["tests.support.storing"]


def test_labels_can_be_added_changed_and_removed(new_db, tmp_path):
    db = new_db()
    put(db, [case(f"c{n}", path=f"/cores/{n}/core", labels={"host": f"h{n % 2}", "pod": n}) for n in range(3)])
    assert "which cases" in inquest_json("label", "--set", "a=b", *db, status=2)["error"]
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("Racks\r\rHOST;Rack\rh0;r1\rh9;r2\r", "utf-8-sig")
    result = inquest_json("label", "--labels", sheet, *db)
    assert result["changed"] == 2 and "h9" in result["warnings"][0]
    assert inquest_json("label", "c2", "--set", "rack=r3", *db)["replaced"] == 1
    sheet.write_text("file,time\n0/core,03/02/2026 10:00\n1\\core,03/25/2026\n")
    inquest("label", "--labels", sheet, *db)
    assert [line.get("time") for line in exported(db)] == ["2026-03-02T10:00:00Z", "2026-03-25T00:00:00Z", None]
    sheet.write_text("file,rack\ncore,r9\n")
    assert "matches both" in inquest_json("label", "--labels", sheet, *db, status=2)["error"]
    inquest("label", "--all", "--remove", "pod", *db)
    assert labels_of(db) == {
        "c0": {"host": "h0", "rack": "r1"},
        "c1": {"host": "h1"},
        "c2": {"host": "h0", "rack": "r3"},
    }
    assert put(db, [case("c1", labels={"new": "x"})] * 2, "--label", "host=h5")["duplicates"] == 2
    assert labels_of(db)["c1"] == {"host": "h5", "new": "x"}


def test_a_whole_path_in_a_sheet_is_read_as_ingest_reads_it(db, tmp_path):
    put(db, [case("a", path="/cores/a/core")])
    (tmp_path / "sheet.csv").write_text("file,rack\n/cores//b/../a/core,r1\n")
    inquest("label", "--labels", tmp_path / "sheet.csv", *db)
    assert labels_of(db) == {"a": {"rack": "r1"}}


def test_prune_says_how_many_and_keeps_the_rest(new_db):
    db = new_db()
    cases = list(random_cases(5, 300)) + [case("was-new", time=MARCH + 9 * 86400), case("was-old", time=MARCH)]
    put(db, cases + other_records())
    inquest("label", "was-new", "--set", "time=2026-03-01", *db)
    inquest("label", "was-old", "--set", "time=2026-03-09", *db)
    before = exported(db)
    kept = [line for line in before if line.get("record") == "note" or line.get("time", "9") >= "2026-03-05"]
    gone = sum("id" in line for line in before) - sum("id" in line for line in kept)
    dry = inquest_json("prune", "--before", "2026-03-05", "--dry-run", *db)
    assert (dry["cases"], dry["host_reports"]) == (gone, 96) and exported(db) == before
    assert dry["kept_without_time"] == sum("time" not in c for c in cases)
    assert (
        f"Removing {gone} cases" in inquest("prune", "--before", "5 March 2026", *db, stdin=subprocess.DEVNULL).stderr
    )
    assert exported(db) == kept
    assert put(db, before)["added"] == gone and exported(db) == before


@pytest.mark.parametrize("answer, status, left", [(b"\n", 2, 1), (b"y\n", 0, 0)])
def test_prune_asks_on_a_terminal(db, answer, status, left):
    put(db, [case("a", time=MARCH)])
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    command = [INQUEST, "prune", "--before", "2027-01-01", *db]
    assert subprocess.run(command, stdin=theirs, stderr=theirs, stdout=theirs, timeout=60).returncode == status
    assert b"Removing 1 case" in os.read(ours, 4096) and len(exported(db)) == left


def test_prune_leaves_nothing_of_a_case_and_shrinks_the_file(db):
    put(
        db,
        [case(n, time=MARCH, message="secret", stack=[f"secret{n}"], labels={"k": f"secret{n}"}) for n in range(3000)],
    )
    size = db[1].stat().st_size
    inquest("prune", "--before", "2027-01-01", "--yes", *db)
    assert db[1].stat().st_size < size / 5 and b"secret" not in db[1].read_bytes()


def test_ingest_and_label_match_a_sheet_alike(db, crash, tmp_path):
    for host in ("h1", "h2"):
        crash("null_read", name=f"cores/{host}/core")
    sheet = tmp_path / "sheet.csv"
    for rows, message in (("core,r1", "line 2: 'core' matches both"), ("h1/core,r1\n./h1/core,r2", "different labels")):
        sheet.write_text(f"file,rack\n{rows}\n")
        assert message in inquest_json("ingest", tmp_path / "cores", "--labels", sheet, *db, status=2)["error"]
    sheet.write_text("file,rack,time\nh1\\core,r1,2026-03-01\nh2/core,r2,2026-03-01\nh3/core,r3,unknown\n")
    [warning] = inquest_json("ingest", tmp_path / "cores", "--labels", sheet, *db)["warnings"]
    assert "no input matches 1 row: line 4 ('h3/core')" in warning
    assert sorted(labels["rack"] for labels in labels_of(db).values()) == ["r1", "r2"]
    assert "line 4: 'unknown' is not a time" in inquest_json("label", "--labels", sheet, *db, status=2)["error"]
    sheet.write_text("file,rack\nh1\\core,r1\nh2/core,r2\n")
    assert inquest_json("label", "--labels", sheet, *db)["unchanged"] == 2
