"""Other people's programs and libraries really crash, and each gets its mechanism, its site and its message."""

from fnmatch import fnmatchcase

import pytest

from tests.field.catalogue import CASES
from tests.field.workshop import installed
from tests.support import inquest, inquest_json, run, sql


def faults_of(case, shown):
    faults = [] if shown["mechanism"] == case.mechanism else [f"mechanism {shown['mechanism']}"]
    if shown["site"] != case.site and not fnmatchcase(shown["site"] or "", case.site or "?" * 999):
        faults.append(f"site {shown['site']}")
    if case.message and case.message not in (shown["message"] or ""):
        faults.append(f"message {shown['message']}")
    return faults


def check_log(crashed, core_db, folder):
    """What the program printed is one case with its core; and a trace from another host is in the core's cluster."""
    both, apart = ["--db", folder / "both.db"], ["--db", folder / "apart.db"]
    added = inquest_json("ingest", "--logs", crashed.log, *both)["added"]
    has_trace = "error" not in inquest_json("stacks", crashed.log, status=None)
    assert added == 1 or (added == 0 and not has_trace)
    inquest("ingest", crashed.core, *both)
    query = "SELECT id, mechanism, site FROM cases"
    assert sql(both, query) == sql(core_db, query)
    if has_trace:
        inquest("ingest", "--logs", crashed.log, "--label", "host=a", *apart)
        inquest("ingest", crashed.core, "--label", "host=b", *apart)
        assert sql(apart, "SELECT count(*) AS cases FROM cases GROUP BY cluster") == [{"cases": 2}]


@pytest.mark.parametrize("case", [pytest.param(c, marks=pytest.mark.xdist_group(c.group)) for c in CASES], ids=str)
def test_a_crash_in_the_field(case, crash_in_the_field, db, tmp_path):
    if str(case) == "node:abort" and "libnode" in run("ldd", installed("node")):
        pytest.skip("Debian's Node hides the name of the function that aborts; see docs/support.md")
    crashed = crash_in_the_field(case.crash)
    inquest("ingest", crashed.core, *db)
    check_log(crashed, db, tmp_path)
    crashed.core.unlink()
    [cluster] = inquest_json("clusters", "--cases", *db)["clusters"]
    shown = inquest_json("show", cluster["cases"][0]["id"], *db)
    assert faults_of(case, shown) == []

    # The stored case holds all that its diagnosis read.
    assert inquest_json("rediagnose", *db)["changed"] == 0
    again = inquest_json("show", shown["id"], *db)
    assert [again[field] for field in ("message", "summary", "threads")] == [
        shown[field] for field in ("message", "summary", "threads")
    ]
