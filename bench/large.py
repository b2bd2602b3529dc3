"""`show` on cores of Debian's ceph-mon compared with every peer: the first core of the build, and later ones."""

import json
import os
import tempfile
from pathlib import Path

from bench import ceph
from bench.measure import INQUEST, Cost, empty_cache, measure, report
from bench.peers import agreement, peer_commands
from demo.cores import Argument

LATER_CORES = 5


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


if __name__ == "__main__":
    main()
