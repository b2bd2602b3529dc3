"""A search of a binary of over 100 MB, without callers, compared with `grep -P` and `objdump -d | grep`."""

import json
import re
import subprocess
from pathlib import Path

from bench.measure import INQUEST, measure, report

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


if __name__ == "__main__":
    main()
