"""`stacks` beside pt-pmp on a 500 MB log, and beside gdb on a core and a live process with 2,220 threads."""

import json
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Sequence

from bench.measure import INQUEST, compile_program, measure, report
from demo.cores import Argument

GDB = ["gdb", "-nx", "-batch", "-ex", "thread apply all bt"]


def start(program: Path, mode: str) -> "subprocess.Popen[str]":
    process = subprocess.Popen(
        ["sh", "-c", 'ulimit -c unlimited; exec "$@"', "sh", program, mode, "2220"],
        cwd=program.parent,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    assert process.stdout and process.stdout.readline().startswith("ready")
    time.sleep(1)
    return process


def standstill(process: "subprocess.Popen[str]", command: Sequence[Argument]) -> float:
    """The longest gap that the process's 1 ms heartbeat sees while `command` runs; the median of three."""

    def longest_gap() -> float:
        assert process.stdin and process.stdout
        time.sleep(0.3)
        print(file=process.stdin, flush=True)
        return float(process.stdout.readline())

    gaps = []
    for _ in range(3):
        longest_gap()
        measure(command)
        gaps.append(longest_gap())
    return sorted(gaps)[1]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        program = compile_program("parked.cpp", folder / "parked")
        with start(program, "heartbeat") as process:
            try:
                ours = standstill(process, [INQUEST, "stacks", "--pid", str(process.pid)])
                theirs = standstill(process, [*GDB, "-p", str(process.pid)])
            finally:
                process.kill()
        print(
            f"live process: stands still 1/{theirs / ours:.0f} as long as under gdb "
            f"({ours:.3f} s against {theirs:.3f} s)"
        )

        with start(program, "chains") as process:
            process.send_signal(signal.SIGABRT)
        core = next(path for path in folder.iterdir() if path != program)
        gdb = measure([*GDB, program, core], runs=3)
        cost = measure([INQUEST, "stacks", core, "--json"], runs=3)
        assert json.loads(cost.output)["unique"] == 27
        report("core with 2,220 threads", cost, "gdb", gdb.seconds)

        copies = 500_000_000 // len(gdb.output) + 1
        (folder / "log").write_text(gdb.output * copies)
        cost = measure([INQUEST, "stacks", folder / "log"], runs=3)
        assert cost.output.startswith(f"{2220 * copies:,} threads in 27 ")
        report("500 MB log", cost, "pt-pmp", measure(["pt-pmp", folder / "log"], runs=2).seconds)


if __name__ == "__main__":
    main()
