"""`show` on cores of Debian's ceph-mon compared with every peer: the first core of the build, and later ones. Also what
parallel jobs and the collector cost on them."""

import json
import os
import re
import resource
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from bench import ceph
from bench.measure import INQUEST, Cost, empty_cache, measure, report
from bench.peers import agreement, peer_commands
from demo.cores import Argument

LATER_CORES = 5


def mib_of_process_and_children(pid: int) -> float:
    """Pss, which counts a shared page once in all."""
    with suppress(OSError):
        kib = sum(map(int, re.findall(r"(?m)^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())))
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return kib / 1024 + sum(mib_of_process_and_children(int(child)) for child in children)
    return 0


def cold_ingest(cores: list[Path], jobs: int, store: Path) -> tuple[float, float]:
    """The CPU seconds and the peak MiB of all its processes together."""
    empty_cache()
    store.unlink(missing_ok=True)
    before, peak = resource.getrusage(resource.RUSAGE_CHILDREN), 0.0
    command: list[Argument] = [INQUEST, "ingest", *cores, "--symbols", ceph.DEBUG_FOLDER, "--db", store]
    with subprocess.Popen([*command, "--jobs", str(jobs)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            peak = max(peak, mib_of_process_and_children(run.pid))
            time.sleep(0.005)
    assert run.returncode == 0
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak


def parallel_jobs(cores: list[Path], store: Path) -> None:
    rounds = [(*cold_ingest(cores, 1, store), *cold_ingest(cores, 4, store)) for _ in range(5)]
    medians = [median(figures) for figures in zip(*rounds)]
    one, four = medians[:2], medians[2:]
    print(f"four cores, nothing cached: four jobs take {four[0] / one[0]:.2f} times one job's CPU time "
          f"({four[0]:.2f} s), and {four[1] / one[1]:.2f} times its memory ({four[1]:.0f} MiB)")


def collector(cores: list[Path], spool: Path) -> None:
    flags: list[Argument] = ["--spool", spool, "--symbols", ceph.DEBUG_FOLDER, "--cpu-share", "1000"]
    first, *later = (measure(["sh", "-c", 'cat "$0" | "$@"', core, INQUEST, "collect", *flags]) for core in cores)
    print(f"collect: the first core {first.seconds:.2f} s and {first.peak_mib:.0f} MiB; later ones at most "
          f"{max(cost.seconds for cost in later):.2f} s and {max(cost.peak_mib for cost in later):.0f} MiB")


def main() -> None:
    ceph.unpack()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # A monitor is in another state at each moment of its start.
        first, *later = (ceph.crash_monitor(folder / str(n), 3 - n / 2) for n in range(1 + LATER_CORES))

        def show(core: Path) -> list[Argument]:
            return [INQUEST, "show", core, "--symbols", ceph.DEBUG_FOLDER, "--json"]

        cold = measure(show(first), runs=3, before=empty_cache)
        peers: dict[str, Cost] = {}
        for peer, command in peer_commands(ceph.PROGRAM, first, ceph.DEBUG_FOLDER).items():
            peers[peer] = measure(command, runs=3 if peer.startswith("eu-stack") else 1, check=False)
            share = agreement(cold.output, peers[peer].output)
            # lldb and drgn lose threads that cross a signal frame, so only the other two are oracles.
            assert share >= 0.9 or peer in ("lldb", "drgn"), peer
            print(f"{peer} prints {share:.0%} of inquest's source lines, in {peers[peer].peak_mib:.0f} MiB")
            report("first core of ceph-mon", cold, peer, peers[peer].seconds)

        os.sync()
        eu_stack = peers["eu-stack -i -s"].seconds
        costs = sorted((measure(show(core)) for core in later), key=lambda cost: cost.seconds)
        report("a later core in a new run, median", costs[len(costs) // 2], "eu-stack -i -s", eu_stack)
        report("the same, slowest", costs[-1], "eu-stack -i -s", eu_stack)
        all_later = measure(
            [INQUEST, "ingest", *later, "--symbols", ceph.DEBUG_FOLDER, "--jobs", "1", "--db", folder / "db", "--json"]
        )
        assert json.loads(all_later.output)["added"] == LATER_CORES
        report("later cores in one ingest", all_later, "eu-stack -i -s", eu_stack * LATER_CORES)
        parallel_jobs(later[:4], folder / "db")
        collector([first, *later], folder / "spool")


if __name__ == "__main__":
    main()
