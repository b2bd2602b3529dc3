"""`explain` on small imported populations that have only an id, a mechanism, a stack, labels, modules and a time."""

import json
import random
from datetime import datetime, timedelta, timezone

import pytest

from tests.support import inquest, inquest_json

START = datetime(2026, 3, 2, tzinfo=timezone.utc)
HOSTS = [f"h{n:03}" for n in range(100)]
DAYS = 20


def region(host):
    return "west" if int(host[1:]) < 70 else "east"


def at(day):
    return (START + timedelta(days=day)).strftime("%Y-%m-%dT%H:%M:%SZ")


def day_of(text):
    return (datetime.fromisoformat(text) - START) / timedelta(days=1)


class Crashes:
    def __init__(self, db, folder):
        self.db, self.folder = db, folder
        self.lines = []
        self.random = random.Random(7)
        self.environment = lambda host, day: {}

    def add(self, site, count, hosts=HOSTS, days=(0, DAYS), when=None, callers=("serve",), **fields):
        for number in range(count):
            host = self.random.choice(hosts)
            day = when(number) if when else self.random.uniform(*days)
            environment = self.environment(host, day)
            self.lines.append(
                {
                    "id": f"c{len(self.lines)}",
                    "time": at(day),
                    "mechanism": "null-dereference",
                    "stack": [site, *callers],
                    "labels": {"host": host, **environment.get("labels", {})},
                    "modules": [{"name": n, "version": v} for n, v in environment.get("modules", {}).items()],
                    **fields,
                }
            )

    def background(self, **options):
        for number in range(5):
            self.add(f"other{number}", 60, **options)

    def fleet(self, rows, header="host,region,hours"):
        path = self.folder / "fleet.csv"
        path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
        return "--fleet", path

    def store(self):
        inquest("import", "-", *self.db, input="\n".join(map(json.dumps, self.lines)).encode())

    def explain(self, *flags):
        self.store()
        self.study = inquest_json("explain", *self.db, *flags)
        return {cluster["site"]: cluster for cluster in self.study["clusters"] if not cluster["parent"]}


@pytest.fixture
def crashes(db, tmp_path):
    return Crashes(db, tmp_path)


def named(features):
    return [(feature["feature"], feature["value"]) for feature in features]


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
    assert crashes.study["warnings"] == [
        "the fleet has no hours for 1 host that crashed (stray); each is given the median"
    ]
    assert clusters["f"]["findings"][0]["expected_share"] == pytest.approx(1 / 101)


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
        ("host;hours\nh1;720\nh2;1,200", "line 3: the hours '1,200' could be read two ways"),
        ("host,hours\nh1,720\nh2,1.200", "line 3: the hours '1.200' could be read two ways"),
        ("host,from,until\nh1,2026-03-02,2026-03-01", "line 2: `until` is before `from`"),
    ],
)
def test_a_bad_fleet_file_is_refused_with_the_cause(crashes, tmp_path, content, message):
    crashes.add("f", 3)
    crashes.store()
    (tmp_path / "bad.csv").write_text(content)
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


def test_host_reports_stand_in_for_a_fleet_file(crashes):
    crashes.add("f", 40, hosts=HOSTS[70:])
    crashes.lines += [
        {"record": "host-report", "host": host, "time": at(day / 2), "labels": {"region": region(host)}}
        for host in HOSTS
        for day in range(2 * DAYS)
    ]
    [finding] = crashes.explain()["f"]["findings"]
    assert (finding["value"], finding["compared_with"]) == ("east", "fleet")


def test_with_nothing_to_compare_with_it_says_what_all_share(crashes):
    crashes.environment = lambda host, day: {"labels": {"region": region(host)}, "modules": {"libx.so": "1"}}
    crashes.add("f", 20, hosts=HOSTS[70:])
    cluster = crashes.explain()["f"]
    assert cluster["findings"] == [] and "nothing to compare with" in cluster["why_no_finding"]
    assert {("region", "east"), ("module", "libx.so")} <= set(named(cluster["shared"]))
    assert "All its cases share: region east" in inquest("explain", *crashes.db).stdout


@pytest.mark.parametrize("cores, cpu, verdict", [([13], 13, "hardware-suspected"), (range(16), None, "host-specific")])
def test_a_host_with_many_rare_crashes_is_named_with_its_core(crashes, cores, cpu, verdict):
    crashes.background()
    for line in crashes.lines:
        line["measurements"] = {"cpu": crashes.random.randrange(16)}
    for number in range(7):
        crashes.add(f"rare{number}", 1, hosts=["h042"], measurements={"cpu": cores[number % len(cores)]})
    crashes.explain()
    [suspect] = crashes.study["suspect_hosts"]
    assert (suspect["host"], suspect["cpu"], suspect["verdict"], suspect["episodes"]) == ("h042", cpu, verdict, 7)


def with_a_library(host, day):
    return {"modules": {"libx.so": "1"} if host >= "h075" else {}}


def test_a_mixture_is_split_by_its_stacks(crashes):
    crashes.environment = with_a_library
    crashes.background()
    crashes.add("f", 40, hosts=HOSTS[75:], mechanism="unknown", callers=["unwind"])
    crashes.add("f", 25, hosts=["h017"], mechanism="unknown", callers=["parse"])
    whole = crashes.explain()["f"]
    parts = [cluster for cluster in crashes.study["clusters"] if cluster["parent"]]
    assert [part["id"] for part in parts] == whole["parts"] == [whole["id"] + ".1", whole["id"] + ".2"]
    assert [(part["count"], named(part["findings"])) for part in parts] == [
        (40, [("module", "libx.so")]),
        (25, [("host", "h017")]),
    ]
    assert named(parts[0]["traits"]) == [("frame", "unwind")]
    [alone] = inquest_json("explain", whole["id"][:6] + ".2", *crashes.db)["clusters"]
    assert alone == parts[1]


def test_a_function_that_one_build_renames_makes_no_mixture(crashes):
    crashes.environment = with_a_library
    crashes.background()
    crashes.add("f", 50, hosts=HOSTS[75:], callers=["new_name"])
    crashes.add("f", 150, hosts=HOSTS[:75], callers=["old_name"])
    cluster = crashes.explain()["f"]
    assert cluster["parts"] == cluster["findings"] == []


def upgraded_on(day_of_upgrade):
    return lambda host, day: {"modules": {"libx.so": "2.0" if day >= day_of_upgrade else "1.9"}}


def test_an_onset_and_an_end_name_what_changed(crashes):
    crashes.environment = upgraded_on(10)
    crashes.background()
    crashes.add("new", 60, days=(10, DAYS))
    crashes.add("old", 60, days=(0, 10))
    clusters = crashes.explain()
    for site, change in (("new", "onset"), ("old", "end")):
        assert abs(day_of(clusters[site][change]) - 10) < 1
        assert named(clusters[site][change + "_evidence"]["arrived"]) == [("module_version", "libx.so@2.0")]
        assert named(clusters[site][change + "_evidence"]["left"]) == [("module_version", "libx.so@1.9")]
    assert clusters["new"]["end"] is clusters["old"]["onset"] is clusters["other0"]["onset"] is None


def test_a_dated_fleet_says_what_changed(crashes):
    crashes.add("f", 60, days=(10, DAYS))
    rows = [[host, *span] for host in HOSTS for span in (["5", at(0), at(10)], ["6", at(10), at(DAYS)])]
    cluster = crashes.explain(*crashes.fleet(rows, "host,kernel,from,until"))["f"]
    assert named(cluster["findings"]) == named(cluster["onset_evidence"]["arrived"]) == [("kernel", "6")]


def test_collection_that_starts_late_is_no_onset(crashes):
    crashes.background(days=(12, DAYS))
    crashes.add("other0", 2, days=(0, 1))
    assert all(cluster["onset"] is None for cluster in crashes.explain().values())


def test_a_rhythm_is_not_a_burst(crashes):
    crashes.background()
    crashes.add("morning", 40, when=lambda n: n % DAYS + 8 / 24 + n / 86400)
    crashes.add("burst", 60, when=lambda n: 9.5 + n / 86400)
    crashes.add("burst", 20)
    clusters = crashes.explain()
    assert "every day at 08:00 UTC" in clusters["morning"]["rhythm"]["sentence"]
    assert clusters["morning"]["onset"] is clusters["burst"]["rhythm"] is None


@pytest.mark.parametrize("fix", ["libx.so@2.0", "time"])
@pytest.mark.parametrize(
    "fixed_on, since, outcome", [(10, 0, "held"), (19.7, 0, "too-early"), (10, 4, "reduced"), (10, 40, "failed")]
)
def test_whether_a_fix_held(crashes, fix, fixed_on, since, outcome):
    crashes.environment = upgraded_on(fixed_on)
    crashes.background()
    crashes.add("f", 40, days=(0, fixed_on))
    crashes.add("f", since, days=(fixed_on, DAYS))
    cluster = crashes.explain()["f"]
    check = crashes.explain(cluster["id"], "--fixed", at(fixed_on) if fix == "time" else fix)["f"]["fix"]
    assert (check["outcome"], check["observed"]) == (outcome, since)
    assert check["expected"] == pytest.approx(40 * (DAYS - fixed_on) / fixed_on, rel=0.25, abs=1)


def test_a_later_build_that_regresses_counts_against_the_fix(crashes):
    crashes.environment = lambda host, day: {"labels": {"build": "9" if day < 8 else "10" if day < 14 else "11"}}
    crashes.background()
    crashes.add("f", 30, days=(0, 8))
    crashes.add("f", 30, days=(14, DAYS))
    check = crashes.explain(crashes.explain()["f"]["id"], "--fixed", "build=10")["f"]["fix"]
    assert (check["outcome"], check["observed"]) == ("failed", 30)


def test_one_crash_in_a_new_build_counts_against_the_fix(crashes):
    crashes.environment = lambda host, day: {"labels": {"build": "9" if day < 19 else "10"}}
    crashes.add("f", 30, days=(0, 19))
    crashes.add("f", 1, days=(19, DAYS))
    assert crashes.explain(crashes.explain()["f"]["id"], "--fixed", "build=10")["f"]["fix"]["outcome"] == "failed"


def test_an_old_build_is_not_blamed_for_a_cluster_that_ended_before_the_upgrade(crashes):
    crashes.environment = lambda host, day: {"modules": {"libx.so": "2" if day > 10 and host < "h080" else "1"}}
    crashes.background()
    crashes.add("f", 60, days=(0, 5))
    cluster = crashes.explain()["f"]
    assert cluster["end"] and cluster["findings"] == []


def test_where_studies_a_hypothesis_as_one_cluster(crashes):
    crashes.environment = with_a_library
    crashes.background()
    for number in range(24):
        crashes.add(f"parse{number}", 1, hosts=HOSTS[75:], mechanism=["abort", "wild-pointer"][number % 2])
    [cluster] = crashes.explain("--where", "site LIKE 'parse%'").values()
    assert (cluster["count"], cluster["mechanism"], named(cluster["findings"])) == (24, None, [("module", "libx.so")])
    assert crashes.explain("--where", "site = 'none'") == {}
    assert "no_such" in inquest_json("explain", "--where", "no_such = 1", *crashes.db, status=2)["error"]


def test_cases_with_no_host_or_time_are_studied_one_by_one(crashes):
    crashes.environment = with_a_library
    crashes.background()
    crashes.add("f", 20, hosts=HOSTS[75:])
    for line in crashes.lines:
        del line["time"], line["labels"]
    cluster = crashes.explain("--timelines")["f"]
    assert named(cluster["findings"]) == [("module", "libx.so")] and cluster["timeline"]["cases"] == []


def test_the_order_of_import_changes_nothing(crashes, tmp_path):
    crashes.environment = with_a_library
    crashes.background()
    crashes.add("f", 30, hosts=HOSTS[75:], days=(10, DAYS))
    crashes.add("g", 50, hosts=["h001"], when=lambda n: 3 + n / 1440)
    expected = crashes.explain("--timelines")
    assert [loop["cases"] for loop in expected["g"]["loops"]] == [50]
    assert all(sum(cluster["timeline"]["cases"]) == cluster["count"] for cluster in expected.values())
    crashes.db = ["--db", tmp_path / "other.db"]
    crashes.random.shuffle(crashes.lines)
    assert crashes.explain("--timelines") == expected
