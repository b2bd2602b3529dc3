"""The study selects by labels from host reports just as it does by labels from a fleet file."""

from tests.support import inquest_json
from tests.support.serving import serving
from tests.support.storing import MARCH, case, put

pytest_plugins = ["tests.support.storing"]

HOUR = 3600


def region_of(host, hour):
    """h0 moves from west to east half-way."""
    return "west" if host < 4 and (host > 0 or hour < 50) else "east"


def reports(hosts=10):
    return [
        {"record": "host-report", "host": f"h{host}", "time": MARCH + hour * HOUR,
         "labels": {"region": region_of(host, hour)}}
        for host in range(hosts) for hour in range(100)
    ]


def crashes():
    return [case(f"c{hour}", time=MARCH + hour * HOUR + 60, labels={"host": f"h{hour % 10}"}) for hour in range(100)]


def test_explain_report_and_the_api_select_by_reported_labels(new_db, tmp_path):
    db = new_db()
    put(db, crashes() + reports())
    west = inquest_json("explain", "--label", "region=west", *db)
    assert (west["cases"], west["fleet_hosts"], west["warnings"]) == (35, 4, [])
    assert inquest_json("explain", "--label", "region=east", *db)["cases"] == 65
    assert inquest_json("explain", "--label", "region=west", "--label", "host=h0", *db)["cases"] == 5
    assert inquest_json("explain", "--label", "region=north", *db)["cases"] == 0
    assert inquest_json("report", "--label", "region=west", "-o", tmp_path / "west.html", *db)["clusters"] == 1
    with serving(db) as server:
        assert server.get("/api/v1/clusters?label=region%3Dwest")["cases"] == 35

    # A case's own label overrides its host's, even a value that no other case has.
    put(db, [case("own", time=MARCH, labels={"host": "h1", "region": "south"})])
    assert inquest_json("explain", "--label", "region=west", *db)["cases"] == 35


def test_only_own_labels_count_when_few_hosts_report(db):
    put(db, crashes() + reports(hosts=2) + [case(n, labels={"host": "h9", "region": "west"}) for n in range(3)])
    assert inquest_json("explain", "--label", "region=west", *db)["cases"] == 3


def test_report_keeps_the_warnings_of_the_fleet_file(db, tmp_path):
    put(db, crashes() + [case("hostless")])
    (tmp_path / "fleet.csv").write_text("host,core_hours\n" + "".join(f"h{n},5\n" for n in range(10)))
    fleet = ["--fleet", tmp_path / "fleet.csv"]
    warnings = inquest_json("report", "-o", tmp_path / "report.html", *fleet, *db)["warnings"]
    assert warnings == inquest_json("explain", *fleet, *db)["warnings"]
    assert "core_hours" in warnings[0] and "`host`" in warnings[1]
    assert str(tmp_path / "fleet.csv") in (tmp_path / "report.html").read_text()
