"""The study's error rates on the seeded simulator. INQUEST_FLEETS sets how many fleets a cell has."""

import json
import math
import os

import pytest

from tests.support import INQUEST, inquest, inquest_json, run, thinned

SIMULATE = INQUEST.parent / "simulate"
FLEETS = int(os.environ.get("INQUEST_FLEETS", len(thinned(range(30)))))
METHODS = ["fleet", "no-fleet"]


def measure(scenario):
    lines = [json.loads(line) for line in run(SIMULATE, "measure", 1000, FLEETS, scenario).splitlines()]
    return {line["method"]: line for line in lines}


def at_most(rate, limit):
    """Few fleets get two standard errors of room; the full 200 get none."""
    count, total = rate
    return count <= limit * total + (2 * math.sqrt(limit * (1 - limit) * total) if FLEETS < 200 else 0)


def at_least(rate, limit):
    return at_most((rate[1] - rate[0], rate[1]), 1 - limit)


@pytest.mark.parametrize("cause", ["host", "cpu", "library", "rollout", "pair", "one-huge", "two-huge"])
def test_a_planted_cause_is_the_first_finding(cause):
    scores = measure(cause)
    for method in METHODS:
        assert at_least(scores[method]["cause_first"], 0.95)
        assert at_most(scores[method]["false_finding"], 0.05)
        assert at_most(scores[method]["pure_cluster_split"], 0.05)


@pytest.mark.parametrize("scenario", ["nothing", "services"])
def test_with_no_cause_nothing_is_found_where_the_plain_test_finds_much(scenario):
    scores = measure(scenario)
    assert at_least(scores["plain"]["false_finding"], 0.9)
    for method in METHODS:
        for fault in ("false_finding", "pure_cluster_split", "steady_given_onset", "steady_given_rhythm"):
            assert at_most(scores[method][fault], 0.05), fault


@pytest.mark.parametrize(
    "scenario, success, limit",
    [
        ("three-skews", "host_named", 0.95),
        ("six-rare", "host_named", 0.95),
        ("mixture", "mixture_split_purely", 0.95),
        ("mixture-by-stack", "mixture_split_purely", 0.9),
        ("onset", "onset_within_a_day", 0.9),
        ("end", "end_within_a_day", 0.9),
        ("daily", "rhythm_found", 0.9),
    ],
)
def test_what_is_planted_is_found(scenario, success, limit):
    scores = measure(scenario)
    assert all(at_least(scores[method][success], limit) for method in METHODS)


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
