"""Faulty hardware as it really looks: random faults in the registers of real programs."""

import itertools
import random
from collections import Counter

import pytest

from tests.field.register_faults import crash_by_a_fault
from tests.support import FULL, inquest, inquest_json
from tests.support.storing import case, exported, put

FAULTS = 300 if FULL else 60
PHYSICAL = ("bit-flip", "stack-pointer-skew")
# These claim a particular bug in the program, so for a register fault they are false. The others say only how it died.
CAUSES = ("stack-smash", "buffer-overflow", "use-after-free", "return-address-overwritten", "stack-overflow",
          "context-clobbered", "code-unloaded", "code-replaced", "truncated-mapping", "deadlock")


@pytest.fixture(scope="module")
def faults(shop, programs, tmp_path_factory):
    db = ["--db", tmp_path_factory.mktemp("faults") / "faults.db"]
    injector = programs.build("register_faults.cpp")
    cores = (crash_by_a_fault(shop, injector, seed) for seed in itertools.count(5000))
    for core in itertools.islice(filter(None, cores), FAULTS):
        inquest("ingest", core, *db)
        core.unlink()
    return [(line, inquest_json("show", line["id"], *db)["confidence"]) for line in exported(db)]


def test_most_register_faults_are_recognised(faults):
    counts = Counter((line["mechanism"], confidence) for line, confidence in faults)
    print(sorted(counts.items()))
    # The timing of the faults is random, so the small run has room for chance.
    assert sum(line["mechanism"] in PHYSICAL for line, _ in faults) >= FAULTS * (0.5 if FULL else 0.35)
    assert sum(counts[cause, "high"] for cause in CAUSES) <= 3


def test_ten_faults_on_one_host_of_a_hundred(faults, tmp_path):
    """The faults' cores are real; the fleet and its other crashes are simulated."""
    fleets = 200 if FULL else 20
    suspected = 0
    for seed in range(fleets):
        chance = random.Random(seed)

        def on(host, chance=chance):
            time = 1772323200 + chance.randrange(14 * 86400)
            return {"labels": {"host": f"h{host}"}, "time": time, "time_source": None}

        ours = [{**line, **on(17)} for line, _ in chance.sample(faults, 10)]
        others = [{**chance.choice(faults)[0], "derived": None, "observed": None, "measurements": None, "cluster": None,
                   **case(f"c{n}", stack=[f"bug{n % 12}", "main"], site=f"bug{n % 12}"), **on(chance.randrange(100))}
                  for n in range(400)]
        db = ["--db", tmp_path / f"{seed}.db"]
        put(db, ours + others)
        hosts = inquest_json("explain", *db)["suspect_hosts"]
        suspected += [(host["host"], host["verdict"]) for host in hosts] == [("h17", "hardware-suspected")]
    print(suspected, "of", fleets)
    assert suspected >= fleets * (0.95 if FULL else 0.8)


@pytest.mark.parametrize("mode, mechanism, bit", [
    ("skew_under_protector", "stack-pointer-skew", None),
    ("skew_then_read", "stack-pointer-skew", None),
    ("flip_stack_pointer", "bit-flip", 37),
    ("flip_pointer_to_stack", "bit-flip", 52),
    ("flip_pointer_to_global", "bit-flip", 41),
    ("flip_function_pointer", "bit-flip", 38),
    ("flip_return_address", "bit-flip", 33),
    ("flip_index", "bit-flip", 36),
])
def test_a_fault_on_cue(shop, mode, mechanism, bit):
    shown = inquest_json("show", shop.crash(shop.compile("faults_on_cue.cpp", "-fstack-protector-strong"), mode).core)
    assert (shown["mechanism"], shown["measurements"]["flipped_bit"]) == (mechanism, bit)


def test_random_wild_pointers_are_not_called_faults(shop, db):
    program = shop.compile("faults_on_cue.cpp", "-fstack-protector-strong")
    count = 600 if FULL else 120
    inquest("ingest", *(shop.crash(program, "wild_pointer", seed).core for seed in range(count)), *db)
    counts = Counter(line["mechanism"] for line in exported(db))
    print(counts)
    assert sum(counts[mechanism] for mechanism in PHYSICAL) <= max(count // 100, 3)
