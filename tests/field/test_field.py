"""Other people's programs and libraries really crash, and each gets its mechanism, its site and its message."""

from fnmatch import fnmatchcase

import pytest

from tests.field.catalogue import CASES
from tests.support import inquest, inquest_json


def faults_of(case, shown):
    faults = [] if shown["mechanism"] == case.mechanism else [f"mechanism {shown['mechanism']}"]
    if shown["site"] != case.site and not fnmatchcase(shown["site"] or "", case.site or "?" * 999):
        faults.append(f"site {shown['site']}")
    if case.message and case.message not in (shown["message"] or ""):
        faults.append(f"message {shown['message']}")
    return faults


@pytest.mark.parametrize("case", [pytest.param(c, marks=pytest.mark.xdist_group(c.group)) for c in CASES], ids=str)
def test_a_crash_in_the_field(case, crash_in_the_field, db):
    core = crash_in_the_field(case.crash).core
    inquest("ingest", core, *db)
    core.unlink()
    [cluster] = inquest_json("clusters", "--cases", *db)["clusters"]
    shown = inquest_json("show", cluster["cases"][0]["id"], *db)
    assert faults_of(case, shown) == []

    # The stored case holds all that its diagnosis read.
    assert inquest_json("rediagnose", *db)["changed"] == 0
    again = inquest_json("show", shown["id"], *db)
    assert [again[field] for field in ("message", "summary", "threads")] == [
        shown[field] for field in ("message", "summary", "threads")
    ]
