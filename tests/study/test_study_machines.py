"""`explain` on machines: pods and their nodes, hosts that are off, hosts that repeat, and the signs of hardware."""

import json
import os

import pytest

from demo.cores import collect_core
from tests.support import inquest, inquest_json
from tests.support.studying import DAYS, HOSTS, at, named

pytest_plugins = ["tests.support.studying"]


def in_pods(crashes):
    """Makes each host a node, whose pods live for a day."""
    for line in crashes.lines:
        node = line["labels"]["host"]
        line["labels"] = {"host": f"pod-{node}-{line['time'][:10]}", "node": node}


def test_pods_count_toward_their_node(crashes):
    crashes.background()
    crashes.add("f", 15, hosts=["h017"], mechanism="stack-pointer-skew", when=lambda n: n + 0.5)
    crashes.add("job", 8, hosts=["h020"], when=lambda n: 3 + n / 1440)
    in_pods(crashes)
    for number, line in enumerate(crashes.lines[-8:]):
        line["labels"]["host"] = f"job-{number}"
    crashes.explain()
    assert "--machine node" in crashes.study["warnings"][0]
    clusters = crashes.explain("--machine", "node")
    [suspect] = crashes.study["suspect_hosts"]
    assert (suspect["host"], suspect["verdict"], crashes.study["warnings"]) == ("h017", "hardware-suspected", [])
    assert (clusters["job"]["episodes"], clusters["job"]["findings"]) == (1, [])


@pytest.mark.parametrize("listed", ["nodes", "pods"])
def test_a_fleet_may_list_the_nodes_or_the_pods(crashes, listed):
    crashes.add("f", 40, hosts=HOSTS[80:])
    in_pods(crashes)
    cpus = {host: "old" if host >= "h080" else "new" for host in HOSTS}
    if listed == "nodes":
        fleet = crashes.fleet(cpus.items(), "host,cpu")
    else:
        pods = [(f"pod-{node}-{at(day)[:10]}", node, cpu) for node, cpu in cpus.items() for day in range(DAYS)]
        fleet = crashes.fleet(pods, "host,node,cpu")
    [finding] = crashes.explain("--machine", "node", *fleet)["f"]["findings"]
    assert named([finding]) == [("cpu", "old")] and finding["expected_share"] == pytest.approx(0.2)
    assert crashes.study["fleet_hosts"] == len(HOSTS)


def test_a_machine_label_that_no_case_has_gets_a_warning(crashes):
    crashes.background()
    crashes.explain("--machine", "nod")
    assert "no case has the label 'nod'" in crashes.study["warnings"][0]


def test_a_host_that_is_off_has_no_hours(crashes):
    kinds = {host: "laptop" if host >= "h050" else "server" for host in HOSTS}
    crashes.environment = lambda host, day: {"labels": {"kind": kinds[host]}}
    crashes.add("f", 400, hosts=HOSTS[:50], days=(0, 4))
    crashes.add("f", 100, hosts=HOSTS[50:], when=lambda n: n % 4 + (9 + n / 20) / 24)
    for host, kind in kinds.items():
        for hour in range(4 * 24):
            if kind == "server" or 9 <= hour % 24 < 15:
                crashes.lines.append({"record": "host-report", "host": host, "time": at(hour / 24),
                                      "labels": {"kind": kind}})
    assert crashes.explain()["f"]["findings"] == [] and crashes.study["fleet_hosts"] == len(HOSTS)


def test_hosts_that_repeat_get_one_remark(crashes):
    crashes.background()
    crashes.add("f", 600)
    for number, host in enumerate(HOSTS[:3]):
        crashes.add("f", 90 + 20 * number, hosts=[host], when=lambda n: n / 7)
    cluster = crashes.explain(*crashes.fleet([[host] for host in HOSTS], "host"))["f"]
    assert [host["host"] for host in cluster["repeat_hosts"]] == ["h002", "h001", "h000"]
    assert (cluster["verdict"], cluster["findings"], crashes.study["suspect_hosts"]) == ("software", [], [])
    [remark] = crashes.study["conclusions"]
    assert "keeps coming back on the same hosts: h002" in remark["sentence"]


@pytest.mark.parametrize("bits, verdict", [([3, 17, 22, 40, 41, 45], "hardware-suspected"), ([63], "host-specific")])
def test_flips_of_many_bits_are_hardware_and_of_one_bit_are_not(crashes, bits, verdict):
    crashes.background()
    for number in range(12):
        flip = {"flipped_bit": bits[number % len(bits)]}
        crashes.add("f", 1, hosts=["h017"], mechanism="bit-flip", measurements=flip, when=lambda _: number)
    crashes.explain()
    assert [(host["host"], host["verdict"]) for host in crashes.study["suspect_hosts"]] == [("h017", verdict)]


def test_scattered_crashes_are_one_story(crashes):
    for number in range(5):
        crashes.add(f"common{number}", 60, program=f"program{number}")
    for number in range(20):
        mechanism = ["wild-pointer", "null-dereference"][number % 2]
        crashes.add(f"hot{number % 8}", 1, hosts=["h017"], program=f"program{number % 5}", mechanism=mechanism)
    clusters = crashes.explain()
    [conclusion] = crashes.study["conclusions"]
    assert conclusion["sentence"].startswith("h017 may have faulty hardware") and "5 programs" in conclusion["sentence"]
    assert {cluster["verdict"] for site, cluster in clusters.items() if "hot" in site} == {"hardware-suspected"}


@pytest.mark.parametrize("bug, mechanism", [("closed", "bit-flip"), ("missing", "null-dereference")])
def test_a_bug_that_one_host_reaches_is_not_blamed_on_hardware(kernel_cores, programs, tmp_path, db, bug, mechanism):
    """One is a pointer with a mark in its top bit. The other is a null dereference in a process pinned to one CPU."""
    program, cpus = programs.build("poisoned_input.cpp"), sorted(os.sched_getaffinity(0))
    crashes = [(f"h{n % 30}", cpus[n % len(cpus)], "common") for n in range(60)] + [("h3", cpus[-1], bug)] * 20
    for number, (host, cpu, given) in enumerate(crashes):
        collect_core(["taskset", "-c", str(cpu), program, given], tmp_path / "cores" / host / f"core.{number}")
    rows = [f"core.{number},{at(number / 4)}" for number in range(len(crashes))]
    (tmp_path / "times.csv").write_text("\n".join(["file,time", *rows]))
    inquest("ingest", tmp_path / "cores", "--path-pattern", "{host}/*", "--labels", tmp_path / "times.csv", *db)
    study = inquest_json("explain", *db)
    [cluster] = [cluster for cluster in study["clusters"] if cluster["hosts"] == 1]
    assert (cluster["mechanism"], cluster["episodes"], named(cluster["findings"])) == (mechanism, 20, [("host", "h3")])
    assert cluster["verdict"] == "host-specific" and "hardware-suspected" not in json.dumps(study)
