"""Ingest of 1,000 demo cores compared with gdb and eu-stack; and of a 4 GiB core compared with a small one."""

import json
import os
import tempfile
from pathlib import Path
from statistics import mean

from bench.measure import INQUEST, Cost, compile_program, empty_cache, measure, report
from bench.peers import agreement, peer_commands
from demo.cores import collect_core
from demo.fleet import make_fleet

PEERS_READ_ONE_IN = 10
WILD_JUMPS = {"null-call", "return-address-overwritten", "stack-pointer-skew", "context-clobbered"}


def ingest(cores: Path, folder: Path, expected: int, jobs: int = 1, cpus: int = 1) -> Cost:
    store = folder / "bench.db"

    def start_afresh() -> None:
        store.unlink(missing_ok=True)
        empty_cache()

    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cpus]))
    command = [INQUEST, "ingest", cores, "--jobs", str(jobs), "--db", store, "--json"]
    cost = measure(["taskset", "-c", allowed, *map(str, command)], runs=5, before=start_afresh)
    assert json.loads(cost.output)["added"] == expected
    return cost


def many_small_cores(folder: Path) -> None:
    fleets = [(folder / str(seed), crash) for seed in range(5) for crash in make_fleet(folder / str(seed), seed)]
    seconds: dict[str, list[float]] = {"gdb": [], "eu-stack -i -s": []}
    for fleet, crash in fleets[::PEERS_READ_ONE_IN]:
        core = fleet / "cores" / crash.file
        case = measure([INQUEST, "show", core, "--json"]).output
        commands = peer_commands(fleet / crash.host.build / "service", core)
        for peer, times in seconds.items():
            cost = measure(commands[peer], check=False)
            # After a wild jump the peers cannot find the callers, so there is nothing to agree with.
            assert json.loads(case)["mechanism"] in WILD_JUMPS or agreement(case, cost.output) >= 0.6, (peer, core)
            times.append(cost.seconds)
    one = ingest(folder, folder, len(fleets))
    for peer, times in seconds.items():
        report("ingest of 1,000 cores, one job on one CPU", one, peer, mean(times) * len(fleets))
    two = ingest(folder, folder, len(fleets), jobs=2, cpus=2)
    report("the same, two jobs on two CPUs", two, "one job on one CPU", one.seconds)
    report("the same", two, "one job on two CPUs", ingest(folder, folder, len(fleets), cpus=2).seconds)
    report("two separate one-job runs at once, which is the most that two CPUs give here", side_by_side(folder),
           "one after the other", 2 * one.seconds)


def side_by_side(cores: Path) -> Cost:
    script = 'for n in 1 2; do rm -f "$1/$n.db"; "$0" ingest "$1" --jobs 1 --db "$1/$n.db" & done; wait'
    return measure(["sh", "-c", script, INQUEST, cores], runs=5, before=empty_cache)


def huge_core(folder: Path) -> None:
    crasher = compile_program("crasher.cpp", folder / "crasher")
    small, huge = (
        ingest(collect_core([crasher, mode, "none", "main"], folder / mode, timeout=300), folder, 1)
        for mode in ("null_write", "huge_heap")
    )
    report("ingest of a core with 4 GiB of heap", huge, "a small core", small.seconds)


def main() -> None:
    for run in (many_small_cores, huge_core):
        with tempfile.TemporaryDirectory() as name:
            run(Path(name))


if __name__ == "__main__":
    main()
