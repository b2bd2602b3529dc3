"""The server's API: uploads and queries."""

import gzip
import json
import resource
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.clickhouse import PASSWORD
from tests.support.serving import CASES, case, lines, report, serving, two_causes
from tests.support import inquest, inquest_json, sql

pytest_plugins = ["tests.support.storing"]


@pytest.fixture
def server(db):
    with serving(db) as running:
        yield running


@pytest.fixture
def on_each_store(new_db):
    db = new_db()
    with serving(db) as running:
        yield running, db


def counts(answer):
    return answer["added"], answer["duplicates"], [entry["line"] for entry in answer["failed"]]


def test_each_line_is_stored_or_refused_and_a_retry_adds_nothing(server, db):
    note = json.dumps({"record": "note", "cluster": "c", "time": "2026-03-01T00:00:00Z", "text": "planted"})
    body = lines([case(1)]) + b"\n{broken\n" + lines([{"id": "x"}, case(2), case(1)]) + note.encode()
    assert counts(server.request("POST", CASES, body).json) == (2, 1, [3, 4, 7])
    assert counts(server.request("POST", CASES, body).json) == (0, 3, [3, 4, 7])
    assert counts(server.upload([report("h1"), case(3)], "/api/v1/hosts")) == (1, 0, [2])
    assert counts(server.upload([])) == (0, 0, [])
    assert sql(db, "SELECT id FROM cases ORDER BY id") == [{"id": "c1"}, {"id": "c2"}]
    assert "planted" not in inquest("export", *db).stdout


def test_host_reports_inside_an_exported_line_are_kept(server, db):
    note = {"record": "note", "cluster": "c", "time": "2026-03-01T00:00:00Z", "text": "planted"}
    answer = server.upload([{**case(1), "records": [report("quiet-host"), note]}])
    assert counts(answer) == (1, 0, []) and "1 record was ignored" in answer["warnings"][0]
    exported = inquest("export", *db).stdout
    assert "quiet-host" in exported and "planted" not in exported


def test_the_same_cases_from_many_senders_are_added_once(on_each_store):
    server, _ = on_each_store
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda start: server.upload(map(case, range(start, start + 50))), range(0, 160, 5)))
    assert sum(answer["added"] for answer in answers) == server.get(CASES)["total"] == 205


def test_an_export_of_a_real_core_arrives_whole(crash, db, tmp_path):
    source = ["--db", tmp_path / "source.db"]
    inquest("ingest", crash("null_read"), "--label", "host=h1", *source)
    exported = inquest("export", *source).stdout
    with serving(db) as server:
        assert counts(server.request("POST", CASES, gzip.compress(exported.encode())).json) == (1, 0, [])
        [listed] = server.get(CASES)["cases"]
        assert server.get(f"{CASES}/{listed['id'][:8]}") == inquest_json("show", listed["id"], *source)
    assert inquest("export", *db).stdout == exported


def test_what_was_acknowledged_survives_a_kill(db):
    for number in range(5):
        with serving(db) as server:
            assert counts(server.upload(map(case, range(number + 1)))) == (1, number, [])
            server.process.kill()
            server.process.wait()


def test_a_store_that_cannot_grow_says_try_later_and_recovers(server):
    server.upload([case(0)])
    _, most = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (40_000, most))
    answer = server.request("POST", CASES, lines(map(case, range(2000))))
    assert (answer.status, answer.headers["Retry-After"]) == (503, "5")
    assert "cases.db" in answer.json["error"] and "cases.db" in server.log()
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (most, most))
    assert counts(server.upload(map(case, range(2000)))) == (1999, 1, [])


def test_a_shard_that_is_down_means_try_later(clickhouse):
    with serving(["--db", clickhouse.new_url()]) as server:
        server.upload(map(case, range(20)))
        assert server.get("/api/v1/clusters")["cases"] == 20
        with clickhouse.shards[1].down():
            answers = [server.request("GET", path) for path in ("/healthz", "/api/v1/clusters?stale=ok", CASES)]
            answers.append(server.request("POST", CASES, lines(map(case, range(40)))))
            assert [answer.status for answer in answers] == [503] * 4
            assert b"inquest_store_up 0" in server.request("GET", "/metrics").body
        assert PASSWORD not in server.log() + "".join(answer.json["error"] for answer in answers)
        server.upload(map(case, range(40)))
        assert server.get("/api/v1/clusters")["cases"] == 40


def test_the_api_gives_the_study_that_explain_gives(on_each_store):
    server, db = on_each_store
    server.upload(two_causes())
    filtered = ("?label=region=west&since=2026-03-03", ["--label", "region=west", "--since", "2026-03-03"])
    for query, flags in [("", []), filtered]:
        served, explained = server.get("/api/v1/clusters" + query), inquest_json("explain", *db, *flags)
        for cluster in served["clusters"]:
            assert sum(cluster.pop("timeline")["cases"]) == cluster["count"]
        assert {key: served[key] for key in explained} == explained

    found = {c["findings"][0]["value"]: c for c in server.get("/api/v1/findings")["clusters"]}
    assert set(found) == {"h7", "libunwind.so.8"}
    [cluster] = server.get(f"/api/v1/clusters/{found['h7']['id'][:6]}")["clusters"]
    assert [(row["host"], row["count"]) for row in cluster["timeline"]["hosts"]] == [("h7", cluster["count"])]
    pages = [server.get(f"{CASES}?cluster={cluster['id']}&limit=7&offset={offset}") for offset in range(0, 35, 7)]
    times = [entry["time"] for page in pages for entry in page["cases"]]
    assert len(times) == pages[0]["total"] == cluster["count"] and times == sorted(times, reverse=True)
    assert server.get("/api/v1/hosts/h7")["suspect"]["verdict"] == "hardware-suspected"
    assert server.get("/api/v1/hosts/h8")["suspect"] is None


def test_no_findings_is_not_reported_as_no_cases(server):
    server.upload([case(1)])
    found = server.get("/api/v1/findings")
    assert (found["cases"], found["clusters"]) == (1, []) and "no cases" not in found["conclusions"][0]["sentence"]


def test_an_old_cluster_id_resolves_with_a_warning(server, db):
    server.upload([case(1)])
    cluster = server.get(CASES)["cases"][0]["cluster"]
    inquest("import", "-", *db, input=lines([{"record": "move", "from": "old", "to": cluster, "cases": 1}]))
    assert f"became {cluster}" in str(server.get("/api/v1/clusters/old")["warnings"])
    assert "became" not in str(server.get(f"/api/v1/clusters/{cluster[:4]}")["warnings"])


def test_a_cluster_that_is_filtered_out_is_not_mistaken_for_its_successor(server, db):
    server.upload([{**case(number), "stack": [site], "labels": {"side": site}} for number, site in enumerate("ab")])
    ids = {cluster["site"]: cluster["id"] for cluster in server.get("/api/v1/clusters")["clusters"]}
    inquest("import", "-", *db, input=lines([{"record": "move", "from": ids["a"], "to": ids["b"], "cases": 1}]))
    assert server.request("GET", f"/api/v1/clusters/{ids['a']}?label=side=b").status == 404


def test_a_change_by_another_process_is_seen(on_each_store):
    server, db = on_each_store
    assert server.get("/api/v1/clusters")["clusters"] == []
    inquest("import", "-", *db, input=lines([case(1)]))
    assert server.get("/api/v1/clusters")["cases"] == 1


def test_a_host_that_only_reports_has_a_history(on_each_store):
    server, _ = on_each_store
    reports = [report("a/b c", hour, kernel="6.1" if hour < 2 else "6.6") for hour in range(5)]
    server.upload([*reports, report("other")], "/api/v1/hosts")
    history = server.get("/api/v1/hosts/a%2Fb%20c")
    assert [(run["labels"]["kernel"], run["count"]) for run in history["reports"]] == [("6.1", 2), ("6.6", 3)]
    assert [(run["host"], run["count"]) for run in server.get("/api/v1/hosts")["hosts"]] == [("a/b c", 3), ("other", 1)]


def test_a_fixed_cluster_is_back_again_only_with_the_fix(on_each_store):
    server, _ = on_each_store

    def long_ago(number, build):
        return {**case(number, build=build), "time": 1_500_000_000 + 3600 * number}

    server.upload(long_ago(number, "1.0") for number in range(30))
    cluster = server.get(CASES)["cases"][0]["cluster"]

    def note(**fields):
        answer = server.request("POST", f"/api/v1/clusters/{cluster}/notes", json.dumps(fields))
        assert answer.status == 201, answer.body

    def expect(status):
        triage = server.get("/api/v1/clusters")["triage"][cluster]
        assert triage["status"] == status, triage

    note(status="fixed", build="1.1")
    server.upload([long_ago(30, "1.0")])
    expect("fixed")
    server.upload([long_ago(31, "1.1")])
    expect("back-again")
    note(status="open", text="Not fixed after all.")
    expect("open")
    note(status="fixed")
    expect("fixed")
    server.upload([{**case(32), "time": "2099-01-01T00:00:00Z"}])
    expect("back-again")


def test_a_note_may_have_a_byte_order_mark_and_null_fields(server):
    server.upload([case(1)])
    cluster = server.get(CASES)["cases"][0]["cluster"]
    body = '{"text": " café ", "author": null}'.encode("utf-8-sig")
    assert server.request("POST", f"/api/v1/clusters/{cluster}/notes", body).status == 201
    assert [note["text"] for note in server.get("/api/v1/clusters")["triage"][cluster]["notes"]] == ["café"]


def test_a_wrong_note_is_refused(server):
    server.upload([case(1)])
    path = f"/api/v1/clusters/{server.get(CASES)['cases'][0]['cluster']}/notes"
    for wrong in [{}, {"text": 1}, {"txt": "a"}, {"status": "?"}, {"text": "a", "build": "1"}, {"text": "a" * 20000}]:
        assert server.request("POST", path, json.dumps(wrong)).status == 400, wrong
    assert server.request("POST", path, "[" * 60000 + "]" * 60000).status == 400
    assert server.get("/api/v1/clusters")["triage"] == {}


@pytest.mark.parametrize(
    "path, status, word",
    [
        ("clusters?sinse=2026-03-01", 400, "sinse"),
        ("clusters?since=yesterweek", 400, "since"),
        ("clusters?label=west", 400, "KEY=VALUE"),
        ("cases?limit=1001", 400, "limit"),
        ("cases/c", 400, "several"),
        ("cases/c3", 404, "c3"),
        ("cases/%00'%ff", 404, "no case"),
        ("clusters/zz", 404, "zz"),
        ("hosts/nowhere", 404, "nowhere"),
        ("sql?query=SELECT+1", 404, "route"),
    ],
)
def test_a_bad_request_gets_a_reason(server, path, status, word):
    server.upload([case(1), case(2)])
    answer = server.request("GET", f"/api/v1/{path}")
    assert answer.status == status and word in answer.json["error"]


def test_metrics_count_what_arrived(server):
    server.upload([case(1), case(1), case(2), {}])
    server.request("GET", '/no"such\\route')
    text = server.request("GET", "/metrics").body.decode()
    values = dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    for outcome, count in {"added": "2", "duplicate": "1", "failed": "1"}.items():
        assert values[f'inquest_cases_received_total{{outcome="{outcome}"}}'] == count
    assert values['inquest_http_requests_total{method="other",route="other",status="404"}'] == "1"
    assert (values["inquest_cases"], values["inquest_clusters"], values["inquest_store_up"]) == ("2", "1", "1")
