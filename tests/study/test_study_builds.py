"""`explain` where a new build comes every day."""

import hashlib

import pytest

from tests.support import inquest, inquest_json
from tests.support.studying import DAYS, HOSTS, at, named

pytest_plugins = ["tests.support.studying"]

NAMINGS = {
    "versions": lambda day: f"1.{int(day)}.0",
    "commits": lambda day: hashlib.sha1(str(int(day)).encode()).hexdigest()[:12],
}


def build_a_day(crashes, name=NAMINGS["versions"]):
    crashes.environment = lambda host, day: {"labels": {"build": name(day)}}
    crashes.background()


@pytest.mark.parametrize("naming", NAMINGS)
def test_a_bug_gets_one_finding_for_its_range_of_builds(crashes, naming):
    name = NAMINGS[naming]
    build_a_day(crashes, name)
    crashes.add("regression", 80, days=(12, DAYS))
    crashes.add("fixed", 60, days=(8, 11))
    clusters = crashes.explain()
    [since], [between] = clusters["regression"]["findings"], clusters["fixed"]["findings"]
    assert since["circumstance"] == f"since build {name(12)}"
    assert between["circumstance"] == f"from build {name(8)} to {name(10)}"
    assert (clusters["regression"]["introduced"]["value"], clusters["regression"]["last_seen_in"]) == (name(12), None)
    assert (clusters["fixed"]["introduced"]["value"], clusters["fixed"]["last_seen_in"]["value"]) == (name(8), name(10))
    assert clusters["other0"]["findings"] == [] and clusters["other0"]["introduced"] is None


def test_a_short_lived_build_could_have_brought_the_bug_unseen(crashes):
    build_a_day(crashes, lambda day: "1.12.0" if 11.9 <= day < 12 else f"1.{int(day) + (day >= 12)}.0")
    crashes.add("other0", 2, days=(11.9, 12))
    crashes.add("regression", 100, days=(12, DAYS))
    assert crashes.explain()["regression"]["introduced"] == {"feature": "build", "value": "1.13.0",
                                                             "earliest": "1.12.0"}
    assert "it could have come in with 1.12.0" in crashes.study["conclusions"][0]["sentence"]


def test_a_fix_counts_in_later_builds_though_its_own_was_never_seen(crashes):
    build_a_day(crashes)
    crashes.add("held", 40, days=(0, 10))
    crashes.add("back", 40)
    clusters = crashes.explain()
    for site, outcome in (("held", "held"), ("back", "failed")):
        assert crashes.explain(clusters[site]["id"], "--fixed", "build=1.9.5")[site]["fix"]["outcome"] == outcome


@pytest.mark.parametrize("filters", [["--until", at(15)], ["--label", "build=1.3.0"]])
def test_no_filter_hides_that_a_crash_is_back(crashes, filters):
    build_a_day(crashes)
    crashes.add("f", 40, days=(0, 8))
    crashes.add("f", 60, days=(16, DAYS))
    fix = crashes.explain(crashes.explain()["f"]["id"], "--fixed", "build=1.8.0", *filters)["f"]["fix"]
    assert (fix["outcome"], fix["observed"], fix["ignores_filter"]) == ("failed", 60, True)


def test_the_rate_by_build_is_given_with_timelines(crashes):
    build_a_day(crashes)
    crashes.add("regression", 80, days=(12, DAYS))
    points = crashes.explain("--timelines")["regression"]["timeline"]["builds"]["points"]
    assert [point["first"] for point in points] == [f"1.{day}.0" for day in range(DAYS)]
    assert [point["relative_rate"] > 0 for point in points] == [day >= 12 for day in range(DAYS)]


def test_a_release_that_makes_every_old_bug_commoner_is_named(crashes):
    crashes.environment = lambda host, day: {"labels": {"build": "2" if host >= "h050" else "1"}}
    for number in range(40):
        crashes.add(f"old{number}", 5, hosts=HOSTS[:50])
        crashes.add(f"old{number}", 15, hosts=HOSTS[50:])
    crashes.explain(*crashes.fleet([(host, 2 if host >= "h050" else 1) for host in HOSTS], "host,build"))
    overall = crashes.study["overall"]
    assert named([overall]) == [("build", "2")] and overall["rate_ratio"] == pytest.approx(3, rel=0.02)
    assert crashes.study["conclusions"][0]["sentence"] == overall["sentence"]


def test_the_conclusions_fit_a_screen_with_most_at_stake_first(crashes):
    build_a_day(crashes)
    for number in range(40):
        crashes.add(f"bug{number}", 20 + number, days=(number % 18, number % 18 + 2))
    crashes.store()
    *told, rest = inquest_json("explain", *crashes.db)["conclusions"]
    at_stake = [conclusion["episodes_at_stake"] for conclusion in told]
    assert at_stake == sorted(at_stake, reverse=True) and "bug39" in told[0]["sentence"]
    assert f"{40 - len(told)} more conclusions" in rest["sentence"]
    assert "more conclusions" in "\n".join(inquest("explain", *crashes.db).stdout.splitlines()[:24])
