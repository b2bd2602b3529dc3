"""`explain` with a fleet file, or with the hosts' own reports."""

import unicodedata

import pytest

from tests.support.studying import DAYS, HOSTS, at, named, region
from tests.support import inquest_json

pytest_plugins = ["tests.support.studying"]


def test_the_fleet_gives_denominators_and_labels(crashes):
    crashes.add("anywhere", 60)
    crashes.add("eastern", 40, hosts=HOSTS[70:])
    clusters = crashes.explain(*crashes.fleet([host, region(host), 480] for host in HOSTS))
    [finding] = clusters["eastern"]["findings"]
    assert (finding["value"], finding["compared_with"]) == ("east", "fleet")
    assert finding["expected_share"] == pytest.approx(0.3)
    assert finding["odds_ratio_interval"][0] < finding["odds_ratio"] < finding["odds_ratio_interval"][1]
    assert clusters["anywhere"]["findings"] == [] and crashes.study["fleet_hosts"] == 100


def test_a_busy_host_is_not_blamed_for_being_busy(crashes):
    crashes.add("f", 30, hosts=["h000"])
    crashes.add("f", 30)
    for hours, findings in ((100, []), (1, [("host", "h000")])):
        fleet = crashes.fleet([host, region(host), hours if host == "h000" else 1] for host in HOSTS)
        assert named(crashes.explain(*fleet)["f"]["findings"]) == findings


def test_a_host_that_the_fleet_lacks_gets_a_warning_and_the_median_hours(crashes):
    crashes.add("f", 12, hosts=["stray"])
    crashes.add("g", 30)
    clusters = crashes.explain(*crashes.fleet([host.upper(), region(host), 10] for host in HOSTS))
    [warning] = crashes.study["warnings"]
    assert "the fleet lacks 1 host that crashed (stray)" in warning and "no case matches" in warning
    assert clusters["f"]["findings"][0]["expected_share"] == pytest.approx(1 / 101)


def test_a_host_that_the_fleet_lacks_is_not_silently_dropped_by_a_filter(crashes):
    crashes.add("f", 30)
    crashes.add("f", 3, hosts=["h099.example"])
    crashes.explain(*crashes.fleet([host, region(host), 1] for host in HOSTS), "--label", "region=east")
    assert "h099.example" in crashes.study["warnings"][0]


def test_a_host_that_crashed_in_no_hours_gets_a_warning(crashes):
    crashes.add("f", 3, hosts=["h000"])
    crashes.explain(*crashes.fleet([host, region(host), int(host != "h000")] for host in HOSTS))
    [warning] = crashes.study["warnings"]
    assert "no hours for 1 host that crashed (h000)" in warning


def test_a_host_that_hardly_ran_is_named(crashes):
    crashes.add("f", 12, hosts=["h000"])
    fleet = crashes.fleet([host, region(host), "1e-300" if host == "h000" else "1e12"] for host in HOSTS)
    assert named(crashes.explain(*fleet)["f"]["findings"]) == [("host", "h000")]


@pytest.mark.parametrize("name, other", [("Zürich", "Zúrich"), ("서울", "부산시"), ("かながわ", "かなざわ")])
def test_one_name_in_two_unicode_forms_gets_a_warning(crashes, name, other):
    crashes.environment = lambda host, day: {"labels": {"site": name}}
    crashes.add("f", 5, hosts=[name])
    for written, keys in ((name, ["host", "site"]), (other, [])):
        separate = unicodedata.normalize("NFD", written)
        crashes.explain(*crashes.fleet([[separate, separate]], "host,site"))
        assert [warning.split()[0] for warning in crashes.study["warnings"] if "Unicode" in warning] == keys


def test_a_stale_fleet_makes_no_finding(crashes):
    crashes.environment = lambda host, day: {"labels": {"kernel": "6" if host < "h060" else "5"}}
    crashes.background()
    clusters = crashes.explain(*crashes.fleet(([host, "6" if host < "h005" else "5"] for host in HOSTS), "host,kernel"))
    assert all(cluster["findings"] == [] for cluster in clusters.values())
    assert "kernel=6" in crashes.study["warnings"][0]


def test_filters_narrow_the_fleet_too(crashes):
    crashes.environment = lambda host, day: {"labels": {"tier": region(host)}}
    crashes.background()
    fleet = crashes.fleet([host, region(host), 1] for host in HOSTS)
    eastern = sum(line["labels"]["tier"] == "east" for line in crashes.lines)
    for label in ("region=east", "tier=east"):
        assert all(cluster["findings"] == [] for cluster in crashes.explain(*fleet, "--label", label).values())
        assert crashes.study["cases"] == eastern
    window = ["--since", at(5), "--until", at(9)]
    expected = sum(at(5) <= line["time"] < at(9) for line in crashes.lines)
    for command in ("explain", "clusters"):
        assert sum(cluster["count"] for cluster in inquest_json(command, *crashes.db, *window)["clusters"]) == expected


@pytest.mark.parametrize(
    "content, message",
    [
        ("name,hours\nh1,3", "host"),
        ("host,hours\n", "no hosts"),
        ("host,hours\nh1,many", "line 2: 'many' is not a number of hours"),
        ("host,hours\nh1,-4", "line 2: '-4' is not a number of hours"),
        ("host,hours\nh1,\u22124", "is not a number of hours"),
        ("host;hours\nh1;720\nh2;1,200", "line 3: the hours '1,200' could be read two ways"),
        ("host,hours\nh1,720\nh2,1.200", "line 3: the hours '1.200' could be read two ways"),
        ("host,from,until\nh1,2026-03-02,2026-03-01", "line 2: `until` is before `from`"),
    ],
)
def test_a_bad_fleet_file_is_refused_with_the_cause(crashes, tmp_path, content, message):
    crashes.add("f", 3)
    crashes.store()
    (tmp_path / "bad.csv").write_text(content, "utf-8")
    error = inquest_json("explain", "--fleet", tmp_path / "bad.csv", *crashes.db, status=2)["error"]
    assert "bad.csv" in error and message in error


def test_a_fleet_file_from_a_spreadsheet_gives_the_same_study(crashes, tmp_path):
    crashes.add("f", 40, hosts=HOSTS[70:])
    expected = crashes.explain(*crashes.fleet([host, region(host), 1200.5 + n] for n, host in enumerate(HOSTS)))
    rows = [f"{host};{region(host)};1.{200 + n},5" for n, host in enumerate(HOSTS)]
    rows[99] = rows[99].replace("east", "East")
    lines = ["\ufeffOur fleet", "", "Host;Region;Hours", *reversed(rows), ";;", "Total;;125.000"]
    (tmp_path / "saved.csv").write_text("\r".join(lines))
    assert crashes.explain("--fleet", tmp_path / "saved.csv") == expected
    assert crashes.study["warnings"] == [f"{tmp_path / 'saved.csv'}: line 105 is skipped as a total"]


def test_host_reports_replace_a_fleet_file(crashes):
    crashes.add("f", 40, hosts=HOSTS[70:])
    crashes.lines += [
        {"record": "host-report", "host": host, "time": at(day / 2), "labels": {"region": region(host)}}
        for host in HOSTS
        for day in range(2 * DAYS)
    ]
    [finding] = crashes.explain()["f"]["findings"]
    assert (finding["value"], finding["compared_with"]) == ("east", "fleet")


def test_the_reports_of_other_hosts_are_not_the_fleet(crashes):
    crashes.add("f", 40, hosts=HOSTS[:5])
    crashes.lines += [{"record": "host-report", "host": host, "time": at(1)} for host in HOSTS[5:]]
    assert crashes.explain()["f"]["findings"] == [] and not crashes.study["fleet_hosts"]
