"""The ways in which tests/programs/crasher.cpp crashes, and the diagnosis that each should get."""

from collections import defaultdict

from tests.support import sql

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


def cases_of(db):
    stacks = defaultdict(list)
    for frame in sql(db, "SELECT case_id, function FROM frames WHERE function NOT NULL ORDER BY case_id, level"):
        stacks[frame["case_id"]].append(frame["function"].split("(")[0])
    for case in sql(db, "SELECT id, path, mechanism, site FROM cases"):
        cell = case["path"].rsplit("/", 1)[1]
        yield {**case, "cell": cell, "mode": cell.split()[0], "stack": stacks[case["id"]]}
