"""`stacks` compared with pt-pmp on a 500 MB log, and compared with the debuggers on cores and a live process."""

import json
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Sequence

from bench.measure import INQUEST, compile_program, measure, report
from bench.peers import agreement, peer_commands
from demo.cores import Argument

GDB = ["gdb", "-nx", "-batch", "-ex", "thread apply all bt"]


def start(program: Path, mode: str, threads: int) -> "subprocess.Popen[str]":
    process = subprocess.Popen(
        ["sh", "-c", 'ulimit -c unlimited; exec "$@"', "sh", program, mode, str(threads)],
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


def parked_core(program: Path, threads: int) -> Path:
    with start(program, "chains", threads) as process:
        process.send_signal(signal.SIGABRT)
    return next(path for path in program.parent.iterdir() if path != program)


def live_process(program: Path) -> None:
    with start(program, "heartbeat", 2220) as process:
        try:
            ours = standstill(process, [INQUEST, "stacks", "--pid", str(process.pid)])
            theirs = standstill(process, [*GDB, "-p", str(process.pid)])
        finally:
            process.kill()
    print(f"live process: stands still 1/{theirs / ours:.0f} as long as under gdb ({ours:.3f} s, {theirs:.3f} s)")


def core(program: Path, threads: int, peers: Sequence[str]) -> str:
    """Gives gdb's log."""
    dump = parked_core(program, threads)
    cost = measure([INQUEST, "stacks", dump, "--json"], runs=5)
    assert json.loads(cost.output)["unique"] == 27
    case = measure([INQUEST, "show", dump, "--json"]).output
    commands = peer_commands(program, dump)
    costs = {peer: measure(commands[peer], check=False) for peer in peers}
    dump.unlink()
    for peer, theirs in costs.items():
        assert agreement(case, theirs.output) >= 0.6, peer
        report(f"core with {threads:,} threads", cost, peer, theirs.seconds)
    return costs["gdb"].output


def long_log(path: Path, one_process: str) -> None:
    copies = 500_000_000 // len(one_process) + 1
    path.write_text(one_process * copies)
    os.sync()
    cost = measure([INQUEST, "stacks", path], runs=5)
    assert cost.output.startswith(f"{2220 * copies:,} threads in 27 ")
    pt_pmp = measure(["pt-pmp", path], runs=2)
    # pt-pmp takes the frame that gdb prints on loading for one more thread, so only the 26 chains are compared.
    assert pt_pmp.output.count(",chain<") == 26
    report("500 MB log", cost, "pt-pmp", pt_pmp.seconds)
    report("500 MB log", cost, "wc -l", measure(["wc", "-l", path], runs=5).seconds)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        program = compile_program("parked.cpp", Path(name) / "parked")
        live_process(program)
        # eu-stack is left out at 10,000 threads, where it needs minutes.
        core(program, 10_000, ["gdb", "lldb", "drgn"])
        long_log(Path(name) / "log", core(program, 2220, ["gdb", "lldb", "drgn", "eu-stack -i -s"]))


if __name__ == "__main__":
    main()
