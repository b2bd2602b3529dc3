"""`explain` on hosts, mixtures and the choice of cases."""

import pytest

from tests.support.studying import DAYS, HOSTS, at, named, region, with_a_library
from tests.support import inquest, inquest_json

pytest_plugins = ["tests.support.studying"]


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


def test_where_studies_a_hypothesis_as_one_cluster(crashes):
    crashes.environment = with_a_library
    crashes.background()
    for number in range(24):
        crashes.add(f"parse{number}", 1, hosts=HOSTS[75:], mechanism=["abort", "wild-pointer"][number % 2])
    [cluster] = crashes.explain("--where", "site LIKE 'parse%'").values()
    assert (cluster["count"], cluster["mechanism"], named(cluster["findings"])) == (24, None, [("module", "libx.so")])
    assert crashes.explain("--where", "site = 'none'") == {}
    assert "no_such" in inquest_json("explain", "--where", "no_such = 1", *crashes.db, status=2)["error"]


def test_a_condition_that_mixes_mechanisms_keeps_the_signs_of_hardware(crashes):
    crashes.background()
    crashes.add("a", 15, hosts=["h017"], mechanism="stack-pointer-skew")
    crashes.add("b", 2, mechanism="abort")
    [cluster] = crashes.explain("--where", "mechanism <> 'null-dereference'").values()
    assert (cluster["mechanism"], cluster["verdict"]) == (None, "hardware-suspected")


def test_a_column_that_nearly_has_a_meaning_gets_a_warning(crashes, tmp_path):
    crashes.background()
    crashes.store()
    fleet = crashes.fleet([(host, 5) for host in HOSTS], header="host,core_hours")
    assert "name it 'hours'" in inquest("explain", *fleet, *crashes.db).stderr
    (tmp_path / "labels.csv").write_text("id,Time (UTC),uptime,ghost\nc0,2026-03-01,5,no\n")
    [warning] = inquest_json("label", "--labels", tmp_path / "labels.csv", *crashes.db)["warnings"]
    assert "'time (utc)'" in warning


def test_a_mechanism_of_inquests_is_known_in_any_letter_case(crashes):
    crashes.add("f", 2)
    crashes.add("f", 3, mechanism="Null-Dereference")
    assert crashes.explain()["f"]["count"] == 5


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


@pytest.mark.parametrize("pointing, suspect", [(1, None), (6, "libunwind")])
def test_a_suspect_module_needs_most_of_its_cluster(crashes, pointing, suspect):
    crashes.add("update", 10)
    for line in crashes.lines[:pointing]:
        line["suspect_module"] = "libunwind"
    assert crashes.explain()["update"]["suspect_module"] == suspect


def test_a_cluster_that_is_not_selected_is_not_taken_for_its_successor(crashes):
    crashes.add("early", 5, days=(0, 5))
    crashes.add("late", 5, days=(15, DAYS))
    early, late = (crashes.explain()[site]["id"] for site in ("early", "late"))
    crashes.lines.append({"record": "move", "from": early, "to": late, "cases": 1})
    crashes.store()
    assert "among the selected" in inquest_json("explain", early, "--since", at(10), *crashes.db, status=2)["error"]
