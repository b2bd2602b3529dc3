"""The study on cases that only logs tell of."""

from demo.fleet import BAD_HOST
from demo.logs import BAD_RELEASE, make_journals
from tests.support import inquest_json


def test_journals_alone_show_the_bad_host_and_the_bad_release(db, tmp_path):
    crashes = make_journals(tmp_path)
    journal = b"".join(path.read_bytes() for path in sorted((tmp_path / "journals").iterdir()))
    assert inquest_json("ingest", "--logs", "-", *db, input=journal)["added"] == len(crashes)
    clusters = inquest_json("explain", *db)["clusters"]
    found = {(f["feature"], f["value"]): cluster for cluster in clusters for f in cluster["findings"]}
    assert set(found) == {("host", BAD_HOST), ("build", BAD_RELEASE)}
    assert found["build", BAD_RELEASE]["site"] == "Document::parent_version"
    on_host = found["host", BAD_HOST]
    assert on_host["damaged_stacks"] == on_host["count"] and "keep a core" in on_host["reason"]


def test_the_modules_that_logs_do_not_list_are_no_finding(fleet, db, tmp_path):
    folder, crashes = fleet
    cores = [folder / "cores" / crash.file for crash in crashes if crash.bug == "null-callback"]
    inquest_json("ingest", *cores, "--labels", folder / "labels.csv", "--path-pattern", "{region}/{host}/*", *db)
    make_journals(tmp_path)
    inquest_json("ingest", "--logs", tmp_path / "journals", *db)
    [from_cores] = [cluster for cluster in inquest_json("explain", *db)["clusters"] if not cluster["from_logs"]]
    assert (from_cores["mechanism"], from_cores["findings"]) == ("null-call", [])
