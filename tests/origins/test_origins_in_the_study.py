"""The origin as a trait, and clusters that share one."""

from tests.support import inquest, inquest_json
from tests.support.studying import HOSTS, named

pytest_plugins = ["tests.support.studying"]


def test_clusters_with_one_origin_are_probably_one_bug(order_crash, db):
    cores = [order_crash(*arguments) for arguments in [
        ("member", "customer"), ("ship", "customer"), ("indexed", "counts"), ("returned_by_libc",),
        ("constant_divisor",)]]
    inquest("ingest", *cores, *db)
    for command in ("clusters", "explain"):
        clusters = {cluster["site"]: cluster for cluster in inquest_json(command, *db)["clusters"]}
        assert clusters["member"]["origin"] == "Order::customer"
        assert {site: one["same_origin_as"] for site, one in clusters.items() if one["same_origin_as"]} == {
            "member": [clusters["tier_of"]["id"]], "tier_of": [clusters["member"]["id"]]}
        assert "probably one bug" in inquest(command, *db).stdout.lower()


def test_a_name_that_two_programs_happen_to_share_is_not_one_bug(crashes):
    for site, program in [("push", "queue"), ("pop", "queue"), ("walk", "parser")]:
        crashes.add(site, 5, program=program, measurements={"origin": "Node::next"})
    for site in ("read_home", "read_shell"):
        crashes.add(site, 5, program="queue", measurements={"origin": "getenv() in main"})
    linked = {site for site, cluster in crashes.explain().items() if cluster["same_origin_as"]}
    assert linked == {"push", "pop"}


def test_a_mixture_splits_on_the_origin(crashes):
    crashes.environment = lambda host, day: {"labels": {"region": "east" if host in HOSTS[:10] else "west"}}
    crashes.background()
    crashes.add("tier_of", 80, hosts=HOSTS[:10], measurements={"origin": "Order::customer", "access": "write"})
    crashes.add("tier_of", 120, measurements={"origin": "Invoice::payer", "access": "read"})
    crashes.explain()
    parts = [cluster for cluster in crashes.study["clusters"] if cluster["parent"]]
    assert {part["origin"]: named(part["findings"]) for part in parts} == {
        "Order::customer": [("region", "east")], "Invoice::payer": []}
    assert {test["feature"] for part in parts for test in part["defined_by"]} == {"origin"}
