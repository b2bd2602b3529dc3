"""`inquest search` and its route, on both stores."""

from urllib.parse import quote

import pytest

from tests.support.serving import case, hours_in, lines, mixture, report, serving
from tests.support import inquest, inquest_json

pytest_plugins = ["tests.support.storing"]

CASES = [
    {**case(1, team="Zürich-Ops"), "stack": ["abort", "Quota::charge(long)", "main"], "mechanism": "abort"},
    {**case(2, region="west"), "message": "Unknown column 'x' (100%_done\\)"},
    {**case(3, region="west"), "modules": [{"name": "libQuota.so.2", "version": "2.7.1"}]},
    {**case(4, host="ΑΘΗΝΑ-7"), "id": "Ticket-4711", "program": "indexer"},
]
FOUND = {
    "quota::CHARGE": ["c1"],
    "QUOTA": ["c3", "c1"],
    "unknown column": ["c2"],
    " 100%_done\\ ": ["c2"],
    "%": ["c2"],
    "1_0": [],
    "ZÜRICH": ["c1"],
    "αθηνα": ["Ticket-4711"],
    "ticket-47": ["Ticket-4711"],
    "INDEXER": ["Ticket-4711"],
    "2.7.1": ["c3"],
    "region=WEST": ["c3", "c2"],
    "region": [],
    "host=h2": ["c2"],
    "' OR 1=1 --": [],
}


def test_any_text_of_a_case_is_found_in_any_letter_case(either_db):
    inquest("import", "-", *either_db, input=lines(CASES))
    with serving(either_db) as server:
        for text, ids in FOUND.items():
            result = inquest_json("search", text, *either_db)
            answer = server.get(f"/api/v1/search?q={quote(text)}")
            assert [one["id"] for one in answer["cases"]] == ids and result == answer, text
            assert {one["id"] for one in answer["clusters"]} == {one["cluster"] for one in answer["cases"]}
            assert all(one["field"] for one in answer["clusters"]), text
        assert server.request("GET", "/api/v1/search?q=+").status == 400
        server.upload([{**case(5), "id": "new~ID"}])
        assert [server.get("/api/v1/search?q=w~id")["case_count"] for _ in range(2)] == [1, 1]
    [cluster] = inquest_json("search", "charge", *either_db)["clusters"]
    assert (cluster["field"], cluster["value"]) == ("function", "Quota::charge(long)")
    assert inquest_json("search", cluster["id"].upper(), *either_db)["clusters"][0]["field"] == "cluster id"
    assert "function Quota::charge" in inquest("search", "charge", *either_db).stdout


def test_both_stores_give_the_same_pages(db, clickhouse):
    stores = [db, ["--db", clickhouse.new_url()]]
    for store in stores:
        inquest("import", "-", *store, input=lines([*mixture(), {**case("bare"), "time": None}, report("h1-idle")]))
    for flags in (["main"], ["find", "--limit", 2, "--offset", 1], ["h1"], ["main", "--label", "region=east"]):
        ours, theirs = (inquest_json("search", *flags, *store) for store in stores)
        assert ours == theirs and ours["cases"]
    assert inquest_json("search", "idle", *db)["hosts"] == ["h1-idle"]
    assert "2 of 300 cases" in inquest_json("search", "find", "--limit", 2, *db)["warnings"][0]


@pytest.mark.parametrize("source", ["file", "reports"])
def test_labels_of_the_fleet_select_what_the_study_counts(either_db, tmp_path, source):
    """Odd hosts are in rack b, h1 moves to rack a after 30 hours, and one case has a rack of its own."""
    cases = [case(n) for n in range(60)] + [case(61, rack="b")]
    periods = [(f"h{n}", 0, 70, "ab"[n % 2]) for n in range(10) if n != 1] + [("h1", 0, 30, "b"), ("h1", 30, 70, "a")]
    rows = "".join(f"{host.upper()},{hours_in(start)},{hours_in(end)},{rack}\n" for host, start, end, rack in periods)
    (tmp_path / "fleet.csv").write_text("host,from,until,rack\n" + rows)
    reports = [report(host, hour, rack=rack) for host, start, end, rack in periods for hour in range(start, end)]
    with serving(either_db, *(["--fleet", tmp_path / "fleet.csv"] if source == "file" else [])) as server:
        server.upload(cases + (reports if source == "reports" else []))
        for rack, count in [("a", 33), ("b", 28), ("c", 0)]:
            only = f"label=rack={rack}"
            assert server.get(f"/api/v1/clusters?{only}")["cases"] == count
            assert server.get(f"/api/v1/cases?{only}")["total"] == count
            assert server.get(f"/api/v1/search?q=tree&{only}")["case_count"] == count
        assert server.get("/api/v1/hosts/h1?label=rack=a")["case_count"] == 3
        assert "rack=b" in server.get("/api/v1/labels")["labels"]


def test_a_fleet_of_many_hosts_fits_a_query(either_db, tmp_path):
    hosts = "".join(f"compute-node-{n}.example.org,a\n" for n in range(20_000))
    (tmp_path / "fleet.csv").write_text("host,rack\nh1,a\n" + hosts)
    with serving(either_db, "--fleet", tmp_path / "fleet.csv") as server:
        server.upload([case(1), case(2), {**case(11), "time": None}])
        assert [one["id"] for one in server.get("/api/v1/cases?label=rack=a")["cases"]] == ["c1", "c11"]


def test_a_part_of_a_mixture_lists_its_cases(either_db):
    with serving(either_db) as server:
        server.upload(mixture())
        parts = [cluster for cluster in server.get("/api/v1/clusters")["clusters"] if cluster["parent"]]
        assert [server.get(f"/api/v1/cases?cluster={part['id']}")["total"] for part in parts] == [42, 25]
