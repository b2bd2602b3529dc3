"""python3 -m tests.fuzz.keep TARGET FILE NAME: minimises a finding, before it is fixed, and adds it to the tests."""

import lzma
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.fuzz.run import FUZZER, environment

MOST_TRIALS = 300


def symptom(target, data):
    """The first frames of the report; none if the input is handled."""
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "input").write_bytes(data)
        env = environment(target, scratch)
        env["ASAN_OPTIONS"] += ":symbolize=0"
        env["UBSAN_OPTIONS"] += ":symbolize=0"
        log = subprocess.run([*FUZZER, "input"], cwd=scratch, env=env, capture_output=True).stderr
    return re.findall(rb"too much CPU time|what\(\): .{40}|\+0x[0-9a-f]+\)", log)[:12]


def minimised(target, data):
    """Cuts pieces out, or else zeroes them, so that offsets hold. A hang is too slow to try again and again."""
    wanted = symptom(target, data)
    if not wanted:
        sys.exit("The input does not fail.")
    trials = MOST_TRIALS if b"too much CPU time" not in wanted else 0
    size = len(data) // 2
    while size > 0 and trials > 0:
        for end in range(len(data), 0, -size):
            start = max(0, end - size)
            for filling in (b"", bytes(end - start)) if any(data[start:end]) and trials > 0 else ():
                trials -= 1
                candidate = data[:start] + filling + data[end:]
                if symptom(target, candidate) == wanted:
                    data = candidate
                    break
        size //= 2
    return data


def main(target, file, name):
    kept = Path(__file__).with_name("findings") / target / f"{name}.xz"
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.write_bytes(lzma.compress(minimised(target, Path(file).read_bytes())))
    print(kept, kept.stat().st_size, "bytes")


if __name__ == "__main__":
    main(*sys.argv[1:])
