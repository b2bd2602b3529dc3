"""`explain` on onsets, ends, rhythms and fixes."""

import pytest

from tests.support.studying import DAYS, HOSTS, at, day_of, named

pytest_plugins = ["tests.support.studying"]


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


def test_a_loop_that_goes_on_in_the_new_build_counts_against_the_fix(crashes):
    crashes.environment = upgraded_on(10)
    crashes.background()
    crashes.add("f", 40, days=(0, 9))
    crashes.add("f", 20, hosts=["h000"], when=lambda n: 10 + (n - 10) / 1440)
    check = crashes.explain(crashes.explain()["f"]["id"], "--fixed", "libx.so@2.0")["f"]["fix"]
    assert check["observed"] == 1 and check["outcome"] != "held"


@pytest.mark.parametrize("key", ["build", "Build"])
def test_a_later_build_counts_against_the_fix_where_cases_have_no_time(crashes, key):
    crashes.environment = lambda host, day: {"labels": {key: "9" if day < 8 else "10" if day < 14 else "11"}}
    crashes.background()
    crashes.add("f", 30, days=(0, 8))
    crashes.add("f", 30, days=(14, DAYS))
    for line in crashes.lines:
        del line["time"]
    check = crashes.explain(crashes.explain()["f"]["id"], "--fixed", f"{key}=10")["f"]["fix"]
    assert (check["outcome"], check["observed"]) == ("failed", 30)


def test_a_fix_that_was_never_seen_gets_a_warning(crashes):
    crashes.add("f", 5)
    check = crashes.explain(crashes.explain()["f"]["id"], "--fixed", "biuld=10")["f"]["fix"]
    assert check["outcome"] == "too-early" and "biuld=10" in crashes.study["warnings"][0]


def test_an_old_build_is_not_blamed_for_a_cluster_that_ended_before_the_upgrade(crashes):
    crashes.environment = lambda host, day: {"modules": {"libx.so": "2" if day > 10 and host < "h080" else "1"}}
    crashes.background()
    crashes.add("f", 60, days=(0, 5))
    cluster = crashes.explain()["f"]
    assert cluster["end"] and cluster["findings"] == []
