"""`compare`: one release against another."""

import pytest

from tests.support import inquest, inquest_json
from tests.support.studying import DAYS, HOSTS, at

pytest_plugins = ["tests.support.studying"]

OLD, NEW = HOSTS[:50], HOSTS[50:]


@pytest.fixture
def canary(crashes):
    """Half the hosts run build 2. Five clusters are as common in it as in build 1."""
    crashes.environment = lambda host, day: {
        "labels": {"build": "2" if host in NEW else "1"},
        "modules": {"libx.so": "2" if host in NEW else "1"},
    }
    for number in range(5):
        crashes.add(f"other{number}", 30, hosts=OLD)
        crashes.add(f"other{number}", 30, hosts=NEW)
    crashes.hours = crashes.fleet([(host, 2 if host in NEW else 1) for host in HOSTS], "host,build")
    return crashes


def compare(crashes, *flags, releases=("build=1", "build=2"), status=0):
    crashes.store()
    return inquest_json("compare", *releases, *crashes.db, *flags, status=status)


def sites(result):
    return {kind: [cluster["site"] for cluster in result[kind]] for kind in ("new", "gone", "worse", "better")}


def test_clusters_are_new_gone_worse_or_better(canary):
    for site, before, after in (("fresh", 0, 25), ("ended", 20, 0), ("rising", 10, 200), ("falling", 80, 8)):
        canary.add(site, before, hosts=OLD)
        canary.add(site, after, hosts=NEW)
    result = compare(canary, *canary.hours)
    assert sites(result) == {"new": ["fresh"], "gone": ["ended"], "worse": ["rising"], "better": ["falling"]}
    assert result["new"][0]["count"] == 25 and result["worse"][0]["rate_ratio"] == pytest.approx(20, rel=0.1)
    assert result["outcome"] == "worse" and result["rate_ratio"] == pytest.approx(383 / 260, rel=0.02)
    text = inquest("compare", "build=1", "build=2", *canary.hours, *canary.db).stdout
    assert "build 2 is worse than build 1" in text and "null-dereference in fresh" in text


@pytest.mark.parametrize("releases", [("build=1", "build=2"), ("libx.so@1", "libx.so@2")])
def test_without_hours_the_overall_rate_is_unknown(canary, releases):
    canary.add("rising", 10, hosts=OLD)
    canary.add("rising", 200, hosts=NEW)
    result = compare(canary, releases=releases)
    assert (result["rate_ratio"], result["outcome"]) == (None, "unknown") and "no hours" in result["warnings"][0]
    assert sites(result) == {"new": [], "gone": [], "worse": ["rising"], "better": []}


def test_fail_on_gates_a_release(canary):
    both = ["--fail-on", "new", "--fail-on", "worse"]
    assert compare(canary, *canary.hours, *both)["outcome"] == "no-clear-change"
    canary.add("fresh", 1, hosts=NEW)
    compare(canary, *canary.hours, "--fail-on", "new", status=3)
    compare(canary, *canary.hours, "--fail-on", "worse")
    canary.add("other0", 300, hosts=NEW)
    compare(canary, *canary.hours, "--fail-on", "worse", status=3)
    compare(canary, *canary.hours)


def test_one_bad_host_does_not_condemn_a_release(canary):
    canary.add("other0", 200, hosts=NEW[:1])
    assert compare(canary, *canary.hours, "--fail-on", "worse")["outcome"] == "no-clear-change"


def test_a_cluster_of_an_earlier_release_is_not_new_under_any_filter(crashes):
    crashes.environment = lambda host, day: {"labels": {"build": "1" if day < 5 else "2" if day < 12 else "3"}}
    crashes.background()
    crashes.add("back", 3, days=(0, 5))
    crashes.add("back", 3, days=(12, DAYS))
    for filters in ([], ["--since", at(6)]):
        assert compare(crashes, *filters, releases=("build=2", "build=3"))["new"] == []


def test_a_release_that_never_crashed_is_known_from_the_fleet(crashes):
    crashes.environment = lambda host, day: {"labels": {"build": "1"}}
    crashes.background(hosts=OLD)
    assert "check its spelling" in compare(crashes, status=2)["error"]
    result = compare(crashes, *crashes.fleet([(host, 2 if host in NEW else 1) for host in HOSTS], "host,build"))
    assert result["outcome"] == "better" and len(result["gone"]) == 5


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["1", "2"], "KEY=VALUE"),
        (["build=1", "kernel=2"], "one label"),
        (["build=1", "build=1"], "two values"),
        (["build=1", "build=2", "--fail-on", "better"], "'new' or 'worse'"),
    ],
)
def test_a_wrong_argument_is_refused(canary, arguments, cause):
    assert cause in compare(canary, releases=arguments, status=2)["error"]
