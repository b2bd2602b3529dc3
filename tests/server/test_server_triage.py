"""Statuses shape the conclusions; clusters are assigned, merged, paged and compared."""

import json

import pytest

from tests.support.serving import case, hours_in, lines, serving, two_causes
from tests.support import inquest, inquest_json


@pytest.fixture
def server(db):
    with serving(db) as running:
        running.upload(two_causes())
        running.ids = {cluster["site"] or cluster["mechanism"]: cluster["id"]
                       for cluster in running.get("/api/v1/clusters")["clusters"]}
        running.post = lambda path, **body: running.request("POST", f"/api/v1/clusters/{path}", json.dumps(body))
        yield running


def subjects(study):
    return [conclusion["cluster"] for conclusion in study["conclusions"]]


def test_a_cluster_that_is_set_aside_leaves_the_conclusions_and_leads_them_when_it_is_back(server, db):
    library, host, small = (server.ids[name] for name in ("context-clobbered", "stack-pointer-skew", "Index::find_4"))
    server.post(f"{library}/notes", status="ignored")
    server.post(f"{small}/notes", status="fixed", build="build=2")
    for study in (server.get("/api/v1/clusters?limit=3"), server.get("/api/v1/clusters"), inquest_json("explain", *db)):
        assert subjects(study) == [host, None] and "2 conclusions are left out" in study["conclusions"][1]["sentence"]
    assert library in subjects(inquest_json("explain", library, *db))
    server.upload([{**case("again", build="2"), "stack": ["Index::find_4", "main"]}])
    study = server.get("/api/v1/clusters?limit=100")
    assert subjects(study)[:2] == [small, host] and study["conclusions"][0]["sentence"].startswith("Back again: ")
    assert (study["clusters"][0]["id"], study["clusters"][-1]["id"]) == (small, library)


def test_a_warning_about_one_cluster_stays_with_it(server, db):
    one, other = server.ids["Index::find_0"], server.ids["Index::find_1"]
    server.post(f"{one}/notes", status="fixed", build="build=typo")
    [warning] = server.get(f"/api/v1/clusters/{one}")["warnings"]
    assert "build=typo" in warning and server.get("/api/v1/clusters")["warnings"] == [warning]
    assert (
        server.get(f"/api/v1/clusters/{other}")["warnings"] == server.get("/api/v1/clusters?limit=9")["warnings"] == []
    )
    assert inquest_json("explain", other, *db)["warnings"] == []


def test_an_assignee_lasts_through_an_export_and_can_be_removed(server, db, tmp_path):
    cluster = server.ids["Index::find_0"]
    assert server.post(f"{cluster}/notes", assignee="Storage team").status == 201
    server.post(f"{cluster}/notes", text="Looking.")
    copy = ["--db", tmp_path / "copy.db"]
    inquest("import", "-", *copy, input=inquest("export", *db).stdout.encode())
    with serving(copy) as other:
        mine = other.get("/api/v1/clusters?find=storage+TEAM")
        assert mine["total"] == 1 and mine["triage"][cluster]["assignee"] == "Storage team"
    server.post(f"{cluster}/notes", assignee="")
    assert server.get(f"/api/v1/clusters/{cluster}")["triage"][cluster]["assignee"] is None


def test_a_merge_keeps_the_targets_status_and_assignee(server):
    target, source = server.ids["Index::find_0"], server.ids["Index::find_1"]
    before = [server.get(f"/api/v1/cases?cluster={cluster}")["total"] for cluster in (target, source)]
    server.post(f"{target}/notes", assignee="a")
    server.post(f"{source}/notes", status="ignored", assignee="b")
    assert [server.post(f"{source}/merge", into=into).status for into in ("", source, "zz")] == [400, 400, 404]
    assert server.post(f"{source}/merge", into=target[:6]).json["moved"] == before[1]
    study = server.get(f"/api/v1/clusters/{source}")
    assert (study["clusters"][0]["id"], study["clusters"][0]["count"]) == (target, sum(before))
    assert [study["triage"][target][field] for field in ("status", "assignee", "note_count")] == ["open", "a", 3]


def test_pages_hold_each_cluster_once_and_the_default_holds_all(db, tmp_path):
    with serving(db) as server:
        server.upload(two_causes(hosts=500, background=1500, count=6000))
        everything = server.get("/api/v1/clusters")
        pages = [server.get(f"/api/v1/clusters?sort=cases&limit=500&offset={start}") for start in (0, 500, 1000)]
        assert len(everything["clusters"]) == pages[0]["total"] > 1000
        assert [one for page in pages for one in page["clusters"]] == everything["clusters"]
        curve = pages[2]["overview"]["curve"]
        assert sum(sum(series["episodes"]) for series in curve) == sum(
            one["episodes"] for one in everything["clusters"]
        )
        assert server.get("/api/v1/findings?limit=1")["total"] == len(server.get("/api/v1/findings")["clusters"])
        assert [server.request("GET", f"/api/v1/clusters?{bad}").status for bad in ("sort=x", "limit=1001")] == [
            400,
            400,
        ]
    written = inquest_json("report", "-o", tmp_path / "report.html", *db)
    assert written["clusters"] == pages[0]["total"] and "the 1,000 most urgent" in written["warnings"][-1]


def test_releases_are_compared_as_the_command_does(db):
    cases = [case(n, build="1.9" if n < 30 else "1.10") for n in range(60)]
    cases += [{**case(f"n{n}", build="1.10"), "time": hours_in(30 + n), "stack": ["fresh"]} for n in range(20)]
    inquest("import", "-", *db, input=lines(cases))
    with serving(db) as server:
        assert server.get("/api/v1/labels")["releases"] == [["build=1.9", "build=1.10"]]
        answer = server.get("/api/v1/compare?old=build=1.9&new=build=1.10")
        assert answer == inquest_json("compare", "build=1.9", "build=1.10", *db) and answer["new"][0]["site"] == "fresh"
        assert [
            server.request("GET", f"/api/v1/compare?old=build=1.9&new={new}").status for new in ("x", "build=3")
        ] == [400, 404]
