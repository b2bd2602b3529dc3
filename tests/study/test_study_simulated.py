"""The study's error rates on the seeded simulator. INQUEST_FLEETS sets how many fleets a cell has."""

import functools
import json
import math
import os

import pytest

from tests.support import FULL, INQUEST, inquest, inquest_json, run, thinned

SIMULATE = INQUEST.parent / "simulate"
FLEETS = int(os.environ.get("INQUEST_FLEETS", 200 if FULL else len(thinned(range(30)))))
METHODS = ["fleet", "no-fleet"]
# From docs/study-method.md, for the worse method: how often the cause is first.
CAUSES = {"host": 1, "cpu": 1, "library": 1, "rollout": 1, "pair": 0.98, "one-huge": 1, "two-huge": 1,
          "half-the-fleet": 1, "forty-hosts": 0.97}
# The share of fleets that may have a false finding.
FALSE_FINDINGS = 0.02
GRADED = ["graded", "overlapping", "nested", "levels"]


@functools.cache
def measure(scenario, fleets=FLEETS):
    lines = [json.loads(line) for line in run(SIMULATE, "measure", 1000, fleets, scenario).splitlines()]
    return {line["method"]: line for line in lines}


def at_most(rate, published):
    """Whether the count is within the 95th percentile of a binomial distribution with the published rate. The seeds
    are fixed, so the result changes only when the code does. A published 0 of 200 is taken as 1 of 200."""
    count, total = rate
    p = max(published, 0.005)
    return sum(math.comb(total, k) * p ** k * (1 - p) ** (total - k) for k in range(count)) < 0.95


def at_least(rate, published):
    return at_most((rate[1] - rate[0], rate[1]), 1 - published)


@pytest.mark.parametrize("cause", CAUSES)
def test_a_planted_cause_is_the_first_finding(cause):
    scores = measure(cause)
    for method in METHODS:
        assert at_least(scores[method]["cause_first"], CAUSES[cause])
        assert at_most(scores[method]["false_finding"], FALSE_FINDINGS)
        assert at_most(scores[method]["pure_cluster_split"], 0)


@pytest.mark.parametrize("method", METHODS)
def test_false_findings_over_all_causes(method):
    """Pooling the scenarios shows a smaller rise than any one of them can."""
    counts, totals = zip(*(measure(cause)[method]["false_finding"] for cause in CAUSES))
    assert at_most((sum(counts), sum(totals)), 0.012)


@pytest.mark.parametrize("scenario", ["nothing", "services", "uneven-hosts"])
def test_with_no_cause_nothing_is_found_where_the_plain_test_finds_much(scenario):
    scores = measure(scenario)
    assert at_least(scores["plain"]["false_finding"], 1)
    for method in METHODS:
        assert at_most(scores[method]["false_finding"], FALSE_FINDINGS)
        for fault in ("pure_cluster_split", "steady_given_onset", "steady_given_rhythm"):
            assert at_most(scores[method][fault], 0.003), fault


@pytest.mark.parametrize(
    "scenario, success, published",
    [
        ("pair", "given_as_a_pair", 0.96),
        ("three-skews", "host_named", 1),
        ("six-rare", "host_named", 1),
        ("mixture", "mixture_split_purely", 1),
        ("mixture-by-stack", "mixture_split_purely", 1),
        ("onset", "onset_within_a_day", 1),
        ("end", "end_within_a_day", 0.99),
        ("daily", "rhythm_found", 1),
    ],
)
def test_what_is_planted_is_found(scenario, success, published):
    scores = measure(scenario)
    assert all(at_least(scores[method][success], published) for method in METHODS)


def test_graded_causes_are_all_found_and_their_intervals_hold_the_true_ratios():
    scores = [measure(scenario)["fleet"] for scenario in GRADED]
    for name, published in (("every_cause_found", 0.99), ("interval_holds_ratio", 0.94)):
        assert at_least([sum(column) for column in zip(*(one[name] for one in scores))], published), name
    assert all(at_most(one["false_finding"], FALSE_FINDINGS) for one in scores)


@pytest.mark.parametrize("shape", ["cd", "churn", "laptops", "desktop-repeat", "k8s-replicas", "busy-host",
                                   "worse-release", "scattered-faults"])
def test_each_shape_of_fleet_gets_its_right_answer(shape):
    for scores in measure(shape, FLEETS // 5 if shape == "desktop-repeat" else FLEETS).values():
        assert at_least(scores["right"], 0.98)


@pytest.mark.parametrize("scenario", ["loop", "slow-loop"])
def test_a_loop_blames_neither_hardware_nor_a_region(scenario):
    scores = measure(scenario)
    for method in METHODS:
        assert scores[method]["hardware_suspected"][0] == scores[method]["its_region_blamed"][0] == 0


@pytest.mark.parametrize("scenario", ["host", "cpu", "library", "rollout", "pair", "three-skews", "mixture"])
@pytest.mark.parametrize("with_fleet", [True, False])
def test_through_import_and_explain(db, tmp_path, scenario, with_fleet):
    inquest("import", "-", *db, input=run(SIMULATE, "cases", 1000, scenario).encode())
    fleet = tmp_path / "fleet.csv"
    fleet.write_text(run(SIMULATE, "fleet", 1000, scenario))
    study = inquest_json("explain", *db, *(["--fleet", fleet] if with_fleet else []))
    assert study["warnings"] == []
    found = [
        [{"feature": part["feature"], "value": part["value"]} for part in [finding, *finding["and"], *finding["ties"]]]
        for cluster in study["clusters"]
        if not cluster["parts"]
        for finding in cluster["findings"]
    ]
    causes = [bug["cause"] for bug in json.loads(run(SIMULATE, "truth", 1000, scenario)) if bug["cause"]]
    assert len(found) == len(causes)
    assert all(any(all(feature in named for feature in cause) for named in found) for cause in causes)
