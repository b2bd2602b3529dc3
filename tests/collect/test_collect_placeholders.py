"""Crashes that were only counted, and who pays for a crash loop."""

import os
import struct
import time

import pytest

from tests.support import inquest, inquest_json, sql
from tests.support.collecting import host_fixture, running  # noqa: F401

pytest_plugins = ["tests.support.storing"]


@pytest.mark.parametrize("by_line", [False, True])
def test_a_full_case_replaces_its_placeholder_and_never_the_reverse(host, new_db, by_line):
    db, core = new_db(), host.crash()
    [counted] = host.collect("--cpu-share", 0, "--label", "rack=r1", core=core)["crashes"]
    [placeholder] = host.files("outbox")
    inquest("import", placeholder, *db)
    if by_line:
        host.collect(core=core)
    result = inquest_json(*(["import", *host.files("outbox")] if by_line else ["ingest", core]), *db)
    assert result["added"] == 1 and inquest_json("import", placeholder, *db)["duplicates"] == 1
    case = inquest_json("show", counted["id"], *db)
    assert case["threads"] == inquest_json("show", core)["threads"] and case["labels"]["rack"] == "r1"
    assert sql(db, "SELECT mechanism FROM cases") == [{"mechanism": "null-dereference"}]
    assert inquest_json("rediagnose", *db)["warnings"] == []


def test_one_programs_crash_loop_leaves_the_others_their_shares(host):
    def is_analysed(name):
        os.symlink("/bin/sleep", host.folder / name)
        with running(host.folder / name, 100) as dying:
            result = host.collect("--pid", dying.pid, core=core)
        os.unlink(host.folder / name)
        return result["crashes"][0]["analysed"]

    core = host.crash()
    assert is_analysed("looping")
    # After the host's, each budget is a debt in seconds and its time. The only one so far is made vast.
    budgets = host.spool / "state/budgets"
    budgets.write_bytes(budgets.read_bytes()[:-16] + struct.pack("dd", 1e9, time.time()))
    assert not is_analysed("looping")
    assert all(is_analysed(f"other{number}") for number in range(40))
