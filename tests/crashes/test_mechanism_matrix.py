"""Every mechanism, under every compiler setting and kind of handler: the exact answer, or the wider one, never a
wrong one."""

import shutil
from collections import Counter

import pytest

from demo.cores import collect_core
from tests.support import FULL, inquest_json, sql
from tests.support.crash_modes import HANDLERS, MODES, cases_of

BUILDS = [
    (compiler, level, frames)
    for compiler in ("g++", "clang++-19")
    for level in ("-O0", "-O2")
    for frames in ("-fno-omit-frame-pointer", "-fomit-frame-pointer")
]
# Without INQUEST_FULL: two builds that differ in every setting.
QUICK_BUILDS = [("g++", "-O2", "-fomit-frame-pointer"), ("clang++-19", "-O0", "-fno-omit-frame-pointer")]
# The figures for each build in docs/mechanisms.md.
CASES, JUMPS, MAX_WIDER = 716, 260, 4


def cells():
    for mode in MODES:
        for handler in HANDLERS:
            # These signals do not recur, so a handler that just returns survives them.
            if handler == "return" and mode in ("breakpoint", "killed_by_child"):
                continue
            for thread in ("main", "thread"):
                yield mode, handler, thread


@pytest.fixture(scope="module", params=[
    pytest.param(build, id=" ".join(build), marks=pytest.mark.xdist_group("matrix" + "".join(build)))
    for build in (BUILDS if FULL else QUICK_BUILDS)])
def matrix(request, kernel_cores, programs, tmp_path_factory):
    compiler, *flags = request.param
    folder = tmp_path_factory.mktemp("matrix")
    for mode, handler, thread in cells():
        libraries = ["-Wl,--no-as-needed", "-l:libunwind.so.8"] if mode == "unwinding_race" else []
        collect_core(
            [programs.crasher(*flags, *libraries, compiler=compiler), mode, handler, thread],
            folder / "cores" / f"{mode} {handler} {thread}",
            limits="ulimit -c unlimited; ulimit -s 256",
        )
    db = ["--db", folder / "matrix.db"]
    result = inquest_json("ingest", folder / "cores", *db)
    assert (result["added"], result["failed"]) == (CASES, [])
    shutil.rmtree(folder / "cores")
    return db


def test_mechanism_is_exact_or_wider(matrix):
    cases = list(cases_of(matrix))
    assert [(case["cell"], case["mechanism"]) for case in cases if case["mechanism"] not in MODES[case["mode"]]] == []
    jumps = [case for case in cases if MODES[case["mode"]][1] == "wild-jump"]
    assert (len(cases), len(jumps)) == (CASES, JUMPS)
    for title, group, max_wider in (("all", cases, MAX_WIDER), ("wild jumps", jumps, 0)):
        wider = Counter(case["mode"] for case in group if case["mechanism"] != MODES[case["mode"]][0])
        print(f"{title}: {len(group) - wider.total()} of {len(group)} exact; wider: {dict(wider)}")
        assert wider.total() <= max_wider


def test_guilty_function_and_its_callers_are_recovered(matrix):
    wrong = []
    for case in cases_of(matrix):
        mode, stack = case["mode"], case["stack"]
        if case["mechanism"] == "wild-jump" or mode == "endless_recursion":
            continue
        # The overflow that reaches a canary also destroys the frames above it.
        expected = [mode] if mode == "smashed_canary" else [mode, "run_mode", "middle", "outer"]
        start = stack.index(mode) if mode in stack else 0
        if stack[start : start + len(expected)] != expected:
            wrong.append((case["cell"], stack))
    assert not wrong, f"{Counter(cell.split()[0] for cell, _ in wrong)}: {wrong[0]}"


def test_site_is_the_guilty_function(matrix):
    sites = {"null_read": "weight_of", "endless_recursion": "ping, pong"}
    for case in cases_of(matrix):
        bystander = case["mechanism"] in ("stack-pointer-skew", "context-clobbered", "bit-flip", "wild-jump")
        assert case["site"] == (None if bystander else sites.get(case["mode"], case["mode"])), case["cell"]


def test_stored_case_gives_the_same_diagnosis_as_its_core(matrix):
    queries = ["SELECT * FROM cases ORDER BY id", "SELECT * FROM frames ORDER BY case_id, level"]
    before = [sql(matrix, query) for query in queries]
    sampled = [case["id"] for case in before[0][::7]]
    shown = [inquest_json("show", case, *matrix) for case in sampled]
    result = inquest_json("rediagnose", *matrix)
    assert (result["rediagnosed"], result["changed"]) == (len(before[0]), 0)
    for rows, query in zip(before, queries):
        assert [(old, new) for old, new in zip(rows, sql(matrix, query), strict=True) if old != new][:1] == []
    for case, old in zip(sampled, shown):
        assert inquest_json("show", case, *matrix) == old
