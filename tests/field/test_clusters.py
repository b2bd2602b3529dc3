"""One bug is one cluster: what tells bugs apart, what keeps one together, and what a user can change."""

import json
import shutil

import pytest

from tests.field.workshop import like_a_watchdog
from tests.support import inquest, inquest_json, run
from tests.support.storing import case, clickhouse, exported, new_db, put  # noqa: F401


def cluster_of(shop, *command, **options):
    return inquest_json("show", shop.crash(*command, **options).core)["cluster"]


def sizes(db):
    return {cluster["id"]: cluster["count"] for cluster in inquest_json("clusters", *db)["clusters"]}


def test_programs_are_told_apart_but_not_their_versions(shop):
    cache, queue, newer = (shop.compile("helpers.c", "-lm", name=name) for name in ("cache", "queue", "cache-2.1"))
    assert cluster_of(shop, cache, "first_key") != cluster_of(shop, queue, "first_key")
    assert cluster_of(shop, cache, "first_key") == cluster_of(shop, newer, "first_key")


def test_a_librarys_bug_is_one_cluster_in_every_program(shop, tmp_path):
    program = shop.compile("c_libraries.c", run("pkg-config", "--cflags", "--libs", "glib-2.0", "sqlite3"))
    other = shutil.copy(program, tmp_path / "other")
    assert cluster_of(shop, program, "last_row") == cluster_of(shop, other, "last_row")


def test_checks_are_told_apart_but_not_their_values(shop):
    program = shop.compile("helpers.c", "-lm")
    assert cluster_of(shop, program, "no_quota") != cluster_of(shop, program, "bad_shard")
    for mode in ("open_table", "close_log", "bad_shard"):
        assert cluster_of(shop, program, mode, 5) == cluster_of(shop, shop.compile("helpers.c", "-O0 -lm"), mode, 777)


@pytest.mark.parametrize("mode", ["match_pattern", "await_reply"])
def test_a_watchdogs_kill_is_filed_under_what_was_stuck(shop, mode):
    shown = inquest_json("show", shop.crash(shop.compile("helpers.c", "-lm"), mode, then=like_a_watchdog).core)
    assert (shown["mechanism"], shown["site"]) == ("external-signal", mode)


def test_a_stripped_program_keeps_its_clusters_through_a_rebuild(shop):
    modes = ["first_key", "twin_of_first_key", "open_table", "parse_row", "close_log", "trim_cache", "no_quota"]
    before, after = ([inquest_json("show", shop.crash(shop.compile("helpers.c", flags), mode).core) for mode in modes]
                     for flags in ("-s -lm", "-s -lm -DSHIFT"))
    assert all(old["site"] != new["site"] and old["cluster"] == new["cluster"] for old, new in zip(before, after))
    assert len({old["cluster"] for old in before}) == len(modes)


def as_an_older_inquest_stored_it(shown, name, **fields):
    """Without a `derived` part a line has no identity, like the cases of format 1."""
    return case(name, **{field: shown[field] for field in ("mechanism", "site", "program", "message")}, **fields)


def test_a_new_crash_of_a_known_bug_joins_its_older_cluster(shop, new_db):  # noqa: F811
    db = new_db()
    program = shop.compile("helpers.c", "-lm")
    known = shop.crash(program, "no_quota").core
    put(db, [as_an_older_inquest_stored_it(inquest_json("show", known), "old")])
    [old] = sizes(db)
    inquest("ingest", known, shop.crash(program, "bad_shard").core, *db)
    inquest("ingest", shop.crash(program, "no_quota").core, *db)
    assert sorted(sizes(db).values()) == [1, 3] and sizes(db)[old] == 3
    assert inquest_json("rediagnose", *db)["changed"] == 0

    moved = new_db()
    put(moved, exported(db))
    assert sizes(moved) == sizes(db)


def test_merges_and_splits_last(new_db):  # noqa: F811
    db = new_db()

    def add(name, *stack, **fields):
        put(db, [case(name, mechanism="abort", stack=list(stack), **fields)])
        return inquest_json("show", name, *db)["cluster"]

    first, second = add("a", "parse", "load"), add("b", "scan", "load")
    put(db, [{"record": "note", "cluster": second, "time": "2026-03-01T10:00:00Z", "text": "known",
              "status": "ignored"}])
    assert inquest_json("merge", first[:6], second, *db)["moved"] == 1
    assert add("c", "scan", "replay") == first and sizes(db) == {first: 3}
    [merged] = inquest_json("explain", second, *db)["clusters"]
    assert (merged["id"], merged["site"]) == (first, "parse")
    assert '"status": "ignored"' in inquest("report", "-o", "-", *db).stdout

    parts = inquest_json("split", first, "--by", "caller", *db)["clusters"]
    assert [(part["site"], part["count"]) for part in parts] == [("parse (from load)", 2), ("parse (from replay)", 1)]
    assert add("d", "parse", "replay") == parts[1]["id"]
    inquest("split", parts[0]["id"], "--with", "disk", *db)
    assert add("e", "parse", "load", message="the disk is full") not in (parts[0]["id"], first)

    moved = new_db()
    put(moved, exported(db))
    assert sizes(moved) == sizes(db)
    inquest("split", parts[1]["id"], *db)
    assert (add("f", "scan", "replay"), add("g", "parse", "replay")) == (second, first)


@pytest.mark.parametrize("arguments, cause", [
    (["merge", "ffff", "eeee"], "there is no cluster 'ffff'"),
    (["merge", "ID", "ID"], "all name the same cluster"),
    (["split", "ID", "--by", "host"], "give caller, program or message"),
    (["split", "ID", "--by", "caller", "--with", "x"], "either --by or --with"),
])
def test_a_wrong_request_changes_nothing(db, arguments, cause):
    put(db, [case("a")])
    [cluster], before = sizes(db), json.dumps(exported(db))
    assert cause in inquest(*(cluster if word == "ID" else word for word in arguments), *db, status=2).stderr
    assert json.dumps(exported(db)) == before
