"""Origins and variables in Debian's Lua, which is built with -O2 -g, after one pointer member has been zeroed."""

import re
from collections import Counter
from pathlib import Path

import pytest

from tests.origins.gdb_values import compare_with_gdb
from tests.origins.zeroed_members import debug_file, zero_members
from tests.support import FULL, PROGRAMS, gdb, inquest_json

LUA = Path("/usr/bin/lua5.4")


@pytest.fixture(scope="module")
def faults(kernel_cores, tmp_path_factory):
    if not LUA.exists() or debug_file(LUA) == LUA:
        pytest.skip("lua5.4 and liblua5.4-0-dbg are not installed")
    return zero_members([LUA, PROGRAMS / "workload.lua"], tmp_path_factory.mktemp("lua"), 100, seed=2)


def gdb_agrees(origin, core):
    """Whether gdb finds the same bad value in that member of that object."""
    found = re.search(r" is (\w+): the member `\w+::(\S+)` of the (\w+) at (\w+)", origin["description"])
    if not found:
        return False
    value, member, structure, address = found.groups()
    printed = gdb("-ex", f"output/x (long) ((struct {structure} *) {address})->{member}", LUA, core)
    return printed.splitlines()[-1] == value.replace("null", "0x0")


def test_the_zeroed_member_is_named(faults):
    """Lua may copy the null into another member, or go on to spoil one, before it faults. That member is then the
    origin of the value that faulted, and gdb must find the value there."""
    counts = Counter()
    for fault in faults:
        origin = inquest_json("show", fault["core"])["origin"]
        if not origin or origin["kind"] not in ("member", "element", "global"):
            counts["no member"] += 1
        elif origin["name"] == fault["member"]:
            counts["right" if fault["is_null"] else "right, far from null"] += 1
        else:
            counts["a later member" if gdb_agrees(origin, fault["core"]) else "wrong"] += 1
    print(len(faults), counts)
    assert counts["right"] >= 70 and counts["wrong"] <= 1 and counts["a later member"] <= 5, counts


def test_scalars_are_those_that_gdb_prints(faults, tmp_path):
    counts, others = Counter(), []
    for fault in faults if FULL else faults[::5]:
        own_counts, own_others = compare_with_gdb(LUA, Path(fault["core"]), tmp_path)
        counts += own_counts
        others += own_others
    print(counts)
    assert [one for one in others if one[0] == "different"] == []
    assert counts["same"] >= 0.95 * counts.total() > 500, others
