"""1,000 random runs of 32 bytes, as bare hex, from a program made of LLVM's libraries. Run with -s for the figures."""

import bisect
import random
from collections import defaultdict, namedtuple
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.locating import instructions, locate_bytes
from tests.support import run, thinned

LIBRARIES = [f"/usr/lib/llvm-19/lib/libLLVM{name}.a" for name in ("Core", "Support", "MC")]
RUNS, SIZE = len(thinned(range(1000))), 32
Run = namedtuple("Run", "code start symbol to_end")


def link(output, libraries, padding, *flags):
    """`padding` moves the code, and each kind of data by another distance."""
    source = output.with_suffix(".s")
    source.write_text(f".text\n.globl main\nmain: ret\n.fill {padding},1,0xcc\n" + "".join(
        f".section {name}\n.zero {padding * scale}\n" for scale, name in enumerate([".rodata", ".data", ".bss"], 2)))
    run("g++", "-B/usr/lib/llvm-19/bin", "-fuse-ld=lld", source, "-Wl,--whole-archive", *libraries,
        "-Wl,--no-whole-archive,--unresolved-symbols=ignore-all", *flags, "-o", output)
    return output


def routines(program):
    rows = [line.split() for line in run("nm", "-n", "-S", program).splitlines()]
    return [(int(row[0], 16), int(row[1], 16), row[3]) for row in rows if len(row) == 4 and row[2] in "tTwW"]


def starts_found(code, program):
    result = locate_bytes(code, program, "--no-callers", status=None)
    return [int(match["address"], 16) - (match["offset"] or 0) for match in result["matches"]]


def search_all(runs, program):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda each: starts_found(each.code, program), runs))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return link(tmp_path_factory.mktemp("llvm") / "original", LIBRARIES, 16)


@pytest.fixture(scope="module")
def runs(original):
    """A run starts in a routine, and may pass its end."""
    known = routines(original)
    code = instructions("-d", "-j.text", original)
    assert len(code) > 400_000
    chance = random.Random(32)
    chosen = []
    while len(chosen) < RUNS:
        i = chance.randrange(len(code) - SIZE)
        start, size, symbol = known[bisect.bisect(known, (code[i].address + 1,)) - 1]
        if start <= code[i].address < start + size:
            chosen.append(Run(b"".join(each.code for each in code[i:i + SIZE])[:SIZE], start, symbol,
                              start + size - code[i].address))
    return chosen


def test_in_the_same_program(original, runs):
    content = original.read_bytes()
    unique = 0
    for (code, start, symbol, _), found in zip(runs, search_all(runs, original)):
        assert start in found, (symbol, code.hex())
        if content.find(code) == content.rfind(code):
            assert found == [start], (symbol, code.hex())
            unique += 1
    print(f"\nsame program: found {RUNS} of {RUNS}; alone in all {unique} whose bytes are unique")
    assert unique > RUNS / 2


def search_relinked(runs, program):
    """The runs whose routine is among the matches."""
    starts = defaultdict(set)
    for start, _, symbol in routines(program):
        starts[symbol].add(start)
    assert not any(each.start in starts[each.symbol] for each in runs)
    results = list(zip(runs, search_all(runs, program)))
    right = [(each, found) for each, found in results if starts[each.symbol] & set(found)]
    print(f"\n{program.name}: found {len(right)} of {RUNS}; alone in {sum(len(found) == 1 for _, found in right)}; "
          f"no match for {sum(not found for _, found in results)}")
    return [each for each, _ in right]


def test_after_relinking(original, runs):
    assert len(search_relinked(runs, link(original.with_name("relinked"), LIBRARIES[::-1], 70_000))) >= 0.99 * RUNS


def test_after_shuffling_the_routines(original, runs):
    """A run that starts in a routine's last few bytes is then mostly code that no longer follows it."""
    shuffled = link(original.with_name("shuffled"), LIBRARIES, 1 << 23, "-Wl,--shuffle-sections=*=7")
    right = search_relinked(runs, shuffled)
    inside = [each for each in runs if each.to_end >= SIZE]
    missed = [each for each in inside if each not in right]
    print(f"of the {len(inside)} that lie within one routine, {len(missed)} were missed")
    assert len(missed) <= 0.01 * len(inside)
