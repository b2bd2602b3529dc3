"""The demo's cores are separated into its two causes."""

import csv
import random
import subprocess
import time
from collections import Counter

import pytest

from demo.fleet import BAD_HOST
from tests.support import INQUEST, inquest, inquest_json, sql, thinned


def test_two_bugs_and_their_causes(fleet, db):
    folder, crashes = fleet
    inquest("ingest", folder / "cores", "--path-pattern", "{region}/{host}/*", "--labels", folder / "labels.csv", *db)
    bug_of = {str(folder / "cores" / crash.file): crash.bug for crash in crashes}
    planted = Counter(bug_of.values())
    studies = {cluster["id"]: cluster for cluster in inquest_json("explain", *db)["clusters"]}
    by_bug = {}
    for cluster in inquest_json("clusters", "--cases", *db)["clusters"]:
        [(bug, count)] = Counter(bug_of[case["path"]] for case in cluster["cases"]).items()
        assert count >= 0.95 * planted[bug]
        by_bug[bug] = studies[cluster["id"]]

    race, skew = by_bug.pop("unwind-race"), by_bug.pop("bad-cpu")
    assert [(f["feature"], f["value"]) for f in race["findings"]] == [("module", "libunwind.so.8")]
    assert [(f["feature"], f["value"]) for f in skew["findings"]] == [("host", BAD_HOST)]
    assert (race["verdict"], skew["verdict"]) == ("software", "hardware-suspected")
    region = next(crash.host.region for crash in crashes if crash.host.name == BAD_HOST)
    assert {"feature": "region", "value": region} in skew["findings"][0]["explains"]
    assert len(by_bug) == 5 and all(cluster["findings"] == [] for cluster in by_bug.values())
    assert inquest_json("show", race["example"]["id"][:10], *db)["mechanism"] == "context-clobbered"


def test_without_the_wild_jump_rules_the_two_bugs_still_come_apart(fleet, db):
    folder, crashes = fleet
    rules = ["null-call", "wild-call", "return-address-overwritten", "stack-pointer-skew", "context-clobbered"]
    flags = ["--path-pattern", "{region}/{host}/*", "--labels", folder / "labels.csv"]
    inquest("ingest", folder / "cores", *flags, *(f"--without={rule}" for rule in rules), *db)
    bug_of = {str(folder / "cores" / crash.file): crash.bug for crash in crashes}
    parts = [cluster for cluster in inquest_json("explain", *db)["clusters"] if cluster["parent"]]
    assert {(part["mechanism"], part["suspect_module"]) for part in parts} == {("wild-jump", None)}
    for bug, cause in (("bad-cpu", BAD_HOST), ("unwind-race", "libunwind.so.8")):
        [part] = [p for p in parts for f in p["findings"][:1] if cause in [g["value"] for g in [f, *f["ties"]]]]
        tests = [
            f"{'' if test['present'] else 'NOT '}coalesce(CAST({test['feature']} AS TEXT) = '{test['value']}', 0)"
            for test in part["defined_by"]
        ]
        members = sql(db, f"SELECT path FROM cases WHERE cluster = '{part['parent']}' AND {' AND '.join(tests)}")
        found = sum(bug_of[member["path"]] == bug for member in members)
        assert len(members) == part["count"] and found >= 0.95 * max(len(members), Counter(bug_of.values())[bug])


@pytest.mark.parametrize("seed", thinned(range(20)))
def test_with_the_labels_shuffled_no_label_is_a_finding(fleet, db, tmp_path, seed):
    folder, crashes = fleet
    labels = [[crash.host.name, crash.host.region, crash.host.cpu_type, crash.time.isoformat()] for crash in crashes]
    random.Random(seed).shuffle(labels)
    with open(tmp_path / "shuffled.csv", "w") as table:
        csv.writer(table).writerows(
            [
                ["file", "host", "region", "cpu_type", "time"],
                *([crash.file, *row] for crash, row in zip(crashes, labels)),
            ]
        )
    inquest("ingest", folder / "cores", "--labels", tmp_path / "shuffled.csv", *db)
    findings = [finding for cluster in inquest_json("explain", *db)["clusters"] for finding in cluster["findings"]]
    assert {part["feature"] for finding in findings for part in [finding, *finding["and"]]} <= {
        "module",
        "module_version",
    }


def test_a_kill_at_any_moment_leaves_a_good_database(fleet, db):
    folder, crashes = fleet
    for delay in range(0, 400, 13):
        with subprocess.Popen([INQUEST, "ingest", folder / "cores", *db], stdout=subprocess.DEVNULL) as ingest:
            time.sleep(delay / 1000)
            ingest.kill()
        if db[1].exists():
            assert sql(db, "PRAGMA integrity_check") == [{"integrity_check": "ok"}]
            assert sql(db, "SELECT id FROM cases WHERE id NOT IN (SELECT case_id FROM frames)") == []
    inquest("ingest", folder / "cores", *db)
    assert sql(db, "SELECT count(*) AS cases FROM cases") == [{"cases": len(crashes)}]
