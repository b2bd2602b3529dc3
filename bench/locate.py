"""Searches of a binary of over 100 MB, without callers, compared with `grep -P` and `objdump -d`.

With the argument --usr-lib, also the memory of a search of all of /usr/lib, which takes minutes.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.measure import CACHE, INQUEST, Cost, empty_cache, measure, report
from bench.rebuilds import FITTED, build, random_pastes

LIBRARY = Path("/usr/lib/llvm-19/lib/libLLVM.so.19.1").resolve()
ROUTINE = "LLVMParseCommandLineOptions"


def routine_bytes() -> list[list[str]]:
    """The routine's instructions, each as its bytes in hex."""
    symbols = subprocess.run(["nm", "-D", "-S", LIBRARY], check=True, capture_output=True, text=True).stdout
    start, size = (int(word, 16) for word in re.findall(rf"^(\w+) (\w+) T {ROUTINE}\b", symbols, re.M)[0])
    text = subprocess.run(["objdump", "-d", "--insn-width=16", f"--start-address={start}",
                           f"--stop-address={start + size}", LIBRARY],
                          check=True, capture_output=True, text=True).stdout
    return [code.split() for code in re.findall(r"^ *[0-9a-f]+:\t([0-9a-f ]+)\t", text, re.M)]


def similar_search(paste: str, files: Path, runs: int) -> Cost:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(paste)
        file.flush()
        cost = measure([INQUEST, "locate", file.name, "--in", files, "--no-callers", "--json"], runs, check=False)
    assert json.loads(cost.output)["matches"] == []
    return cost


def main() -> None:
    assert LIBRARY.stat().st_size >= 100_000_000
    code = routine_bytes()
    moved = [["e8", "11", "22", "33", "00"] if each[0] == "e8" else each for each in code]
    peer = measure(["sh", "-c", 'objdump -d "$0" | grep -c "$1"', LIBRARY, " ".join(max(code, key=len)[:7])])
    pattern = "".join(f"\\x{byte}" for byte in sum(code, []))
    grep = measure(["env", "LC_ALL=C", "grep", "-c", "-obUaP", pattern, LIBRARY], runs=10)
    assert int(grep.output) >= 1
    for tier, snippet in [("exact", code), ("masked", moved)]:
        ours = measure([INQUEST, "locate", "--bytes", " ".join(sum(snippet, [])), "--in", LIBRARY, "--no-callers",
                        "--json"], runs=10)
        result = json.loads(ours.output)
        assert result["tier"] == tier and ROUTINE in [match["function"] for match in result["matches"]]
        work = f"locate in {LIBRARY.stat().st_size // 10**6} MB, {tier}"
        report(work, ours, "objdump -d | grep", peer.seconds)
        report(work, ours, "grep -P", grep.seconds)

    # Another compiler's code, so that nothing matches and every step of the search runs.
    pastes = random_pastes(build(FITTED[0], "original"), 5, seed=1)
    empty_cache()
    report(
        "similar search, the first time", similar_search(pastes[0].with_bytes, LIBRARY, 1), "objdump -d", peer.seconds
    )
    for form, texts in [("bytes", [one.with_bytes for one in pastes]), ("no bytes", [one.text for one in pastes])]:
        costs = sorted((similar_search(text, LIBRARY, 3) for text in texts), key=lambda cost: cost.seconds)
        for which, cost in [("median", costs[2]), ("slowest", costs[-1])]:
            report(f"similar search afterwards, {form}, the {which} of five pastes", cost, "objdump -d", peer.seconds)
    if "--usr-lib" in sys.argv:
        cost = similar_search(pastes[0].with_bytes, Path("/usr/lib"), 1)
        indexes = sum(file.stat().st_size for file in CACHE.glob("*.features*"))
        print(f"similar search of {json.loads(cost.output)['searched']} files in /usr/lib: {cost.seconds:.0f} s, "
              f"peak {cost.peak_mib:.0f} MiB, indexes {indexes >> 20} MiB")


if __name__ == "__main__":
    main()
