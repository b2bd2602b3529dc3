"""Times a command compared with its peer, in one run, and reports the ratio."""

import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional, Sequence

from demo.cores import Argument

ROOT = Path(__file__).resolve().parents[1]
INQUEST = Path(os.environ.get("INQUEST", ROOT / "build" / "inquest"))
CACHE = ROOT / "build" / "bench-cache"
os.environ["INQUEST_CACHE"] = str(CACHE)


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mib: float
    output: str


def empty_cache() -> None:
    shutil.rmtree(CACHE, ignore_errors=True)


def measure(
    command: Sequence[Argument], runs: int = 1, before: Optional[Callable[[], None]] = None, check: bool = True
) -> Cost:
    """The fastest of `runs`. The peak is that of the largest single process."""
    costs = []
    for _ in range(runs):
        if before:
            before()
        with tempfile.NamedTemporaryFile("r") as peak:
            start = time.perf_counter()
            finished = subprocess.run(
                ["/usr/bin/time", "-f", "%M", "-o", peak.name, *command],
                check=check,
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
            seconds = time.perf_counter() - start
            costs.append(Cost(seconds, int(peak.read().split()[-1]) / 1024, finished.stdout.decode(errors="replace")))
    return min(costs, key=lambda cost: cost.seconds)


def report(work: str, ours: Cost, peer: str, peer_seconds: float) -> None:
    print(
        f"{work}: {peer_seconds / ours.seconds:.3g} times as fast as {peer} "
        f"({ours.seconds:.3f} s against {peer_seconds:.3f} s), peak {ours.peak_mib:.0f} MiB",
        flush=True,
    )


def compile_program(source: str, output: Path) -> Path:
    subprocess.run(
        ["g++", "-std=c++20", "-O2", "-g", "-pthread", ROOT / "tests" / "programs" / source, "-o", output], check=True
    )
    return output
