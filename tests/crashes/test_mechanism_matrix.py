"""Every mechanism, under every compiler setting and kind of handler: the exact answer, or the wider one, never a
wrong one."""

import shutil
from collections import Counter, defaultdict

import pytest

from demo.cores import collect_core
from tests.support import inquest_json, sql, thinned

# mode: (mechanism, the wider answer)
MODES = {
    "null_call": ("null-call", "wild-jump"),
    "null_member_call": ("null-call", "wild-jump"),
    "null_tail_call": ("null-call", "wild-jump"),
    "wild_call": ("wild-call", "wild-jump"),
    "impossible_call": ("wild-call", "wild-jump"),
    "zeroed_return": ("return-address-overwritten", "wild-jump"),
    "return_zeroed_by_callee": ("return-address-overwritten", "wild-jump"),
    "overflowed_return": ("return-address-overwritten", "wild-jump"),
    "zero_filled_return": ("return-address-overwritten", "wild-jump"),
    "skewed_pops": ("stack-pointer-skew", "wild-jump"),
    "skewed_return": ("stack-pointer-skew", "wild-jump"),
    "junk_before_ret": ("stack-pointer-skew", "wild-jump"),
    "unwinding_race": ("context-clobbered", "wild-jump"),
    "null_read": ("null-dereference", "wild-pointer"),
    "null_write": ("null-dereference", "wild-pointer"),
    "null_memcpy": ("null-dereference", "wild-pointer"),
    "wild_store": ("wild-pointer", None),
    "write_past_a_mapping": ("wild-pointer", None),
    "read_only_store": ("wild-pointer", None),
    "misaligned_store": ("misaligned-access", "wild-pointer"),
    "freed_virtual_call": ("use-after-free", "wild-pointer"),
    "freed_list_walk": ("use-after-free", "wild-pointer"),
    "flipped_pointer": ("bit-flip", "wild-pointer"),
    "endless_recursion": ("stack-overflow", "wild-pointer"),
    "shrunken_file": ("truncated-mapping", "wild-pointer"),
    "smashed_canary": ("stack-smash", "abort"),
    "failed_assertion": ("assertion", "abort"),
    "double_free": ("heap-corruption", "abort"),
    "uncaught_error": ("uncaught-exception", "abort"),
    "plain_abort": ("abort", None),
    "abort_while_handling": ("abort", None),
    "divide_by_zero": ("division-by-zero", "unknown"),
    "divide_overflow": ("unknown", None),
    "deliberate_trap": ("illegal-instruction", "unknown"),
    "breakpoint": ("illegal-instruction", "unknown"),
    "killed_by_child": ("external-signal", "unknown"),
}
HANDLERS = [
    "none",
    "reraise",
    "altstack",
    "blocked",
    "blocked-altstack",
    "no-siginfo",
    "no-siginfo-blocked",
    "kill",
    "abort",
    "return",
]
BUILDS = [
    (compiler, level, frames)
    for compiler in ("g++", "clang++-19")
    for level in ("-O0", "-O2")
    for frames in ("-fno-omit-frame-pointer", "-fomit-frame-pointer")
]


def cells():
    for mode in MODES:
        for handler in HANDLERS:
            # These signals do not recur, so a handler that just returns survives them.
            if handler == "return" and mode in ("breakpoint", "killed_by_child"):
                continue
            for thread in ("main", "thread"):
                yield mode, handler, thread


@pytest.fixture(scope="module", params=thinned(BUILDS), ids=" ".join)
def matrix(request, kernel_cores, programs, tmp_path_factory):
    compiler, *flags = request.param
    folder = tmp_path_factory.mktemp("matrix")
    for mode, handler, thread in cells():
        libraries = ["-Wl,--no-as-needed", "-lunwind"] if mode == "unwinding_race" else []
        try:
            collect_core(
                [programs.crasher(*flags, *libraries, compiler=compiler), mode, handler, thread],
                folder / "cores" / f"{mode} {handler} {thread}",
                limits="ulimit -c unlimited; ulimit -s 256",
            )
        except RuntimeError as error:
            # An epilogue that reloads the stack pointer repairs the skew, and the program runs on.
            assert mode == "skewed_return" and "exit status 0" in str(error)
    db = ["--db", folder / "matrix.db"]
    assert inquest_json("ingest", folder / "cores", *db)["failed"] == []
    shutil.rmtree(folder / "cores")
    return db


def cases_of(db):
    stacks = defaultdict(list)
    for frame in sql(db, "SELECT case_id, function FROM frames WHERE function NOT NULL ORDER BY case_id, level"):
        stacks[frame["case_id"]].append(frame["function"].split("(")[0])
    for case in sql(db, "SELECT id, path, mechanism, site FROM cases"):
        cell = case["path"].rsplit("/", 1)[1]
        yield {**case, "cell": cell, "mode": cell.split()[0], "stack": stacks[case["id"]]}


def test_mechanism_is_exact_or_wider(matrix):
    cases = list(cases_of(matrix))
    assert [(case["cell"], case["mechanism"]) for case in cases if case["mechanism"] not in MODES[case["mode"]]] == []
    jumps = [case for case in cases if MODES[case["mode"]][1] == "wild-jump"]
    for title, group, least in (("all", cases, 0.95), ("wild jumps", jumps, 0.90)):
        wider = Counter(case["mode"] for case in group if case["mechanism"] != MODES[case["mode"]][0])
        print(f"{title}: {len(group) - wider.total()} of {len(group)} exact; wider: {dict(wider)}")
        assert wider.total() <= (1 - least) * len(group)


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
