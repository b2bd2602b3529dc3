"""`explain` on a real fleet: the GPU failures of the Titan supercomputer (Ostrouchov and others, SC20)."""

import lzma

import numpy
import pandas
import pytest
import statsmodels.api as statsmodels

from tests.support import inquest, inquest_json

KINDS = ["dbe", "otb"]


@pytest.fixture(scope="module")
def titan(samples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("titan")
    fleet, failures = folder / "fleet.csv", samples / "fleets" / "titan-failures.jsonl.xz"
    fleet.write_bytes(lzma.decompress((samples / "fleets" / "titan-fleet.csv.xz").read_bytes()))
    inquest("import", failures, "--db", folder / "titan.db")
    study = inquest_json("explain", "--fleet", fleet, "--db", folder / "titan.db")

    spells = pandas.read_csv(fleet, dtype=str)
    lengths = pandas.to_datetime(spells["until"]) - pandas.to_datetime(spells["from"])
    spells["hours"] = lengths / pandas.Timedelta("1h")
    cases = pandas.read_json(failures, lines=True, dtype=False)
    cases = pandas.DataFrame(list(cases["labels"])).assign(kind=cases["mechanism"])
    return {cluster["mechanism"]: cluster for cluster in study["clusters"]}, spells, cases


def poisson_ratios(spells, cases, terms):
    """An independent fit: Poisson regression on (label, value) indicators, with the hours as its offset."""
    keys = sorted({key for key, _ in terms})
    cells = spells.groupby(keys)[["hours"]].sum().join(cases.groupby(keys).size().rename("failures")).fillna(0)
    cells = cells[cells["hours"] > 0].reset_index()
    design = numpy.column_stack([numpy.ones(len(cells)), *(cells[key] == value for key, value in terms)])
    fit = statsmodels.GLM(cells["failures"], design, statsmodels.families.Poisson(), exposure=cells["hours"]).fit()
    return dict(zip(terms, numpy.exp(fit.params[1:])))


def terms_of(features):
    return [(feature["feature"], feature["value"]) for feature in features]


@pytest.mark.parametrize("kind", KINDS)
def test_the_old_batch_leads_and_the_ratios_agree_with_an_independent_fit(titan, kind):
    clusters, spells, cases = titan
    findings = clusters[kind]["findings"]
    terms = terms_of(findings)
    assert terms[0] == ("batch", "old") and ("cage", "2") in terms
    assert all(finding["and"] == [] for finding in findings)
    expected = poisson_ratios(spells, cases[cases["kind"] == kind], terms)
    for term, finding in zip(terms, findings):
        assert finding["rate_ratio"] == pytest.approx(expected[term], rel=0.05), term
        assert finding["rate_ratio_interval"][0] < expected[term] < finding["rate_ratio_interval"][1], term


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_that_lowers_the_rate_is_named(titan, kind):
    clusters, spells, cases = titan
    for finding in clusters[kind]["findings"]:
        for term in terms_of([finding, *finding["ties"]]):
            key, value = term
            share_of_hours = spells["hours"][spells[key] == value].sum() / spells["hours"].sum()
            assert (cases[cases["kind"] == kind][key] == value).mean() > share_of_hours, term
        assert not {"batch", "cage"} & {feature["feature"] for feature in finding["explains"]}


@pytest.mark.parametrize("kind", KINDS)
def test_a_mechanism_that_inquest_does_not_know_is_not_called_software(titan, kind):
    assert titan[0][kind]["verdict"] == "undetermined"
