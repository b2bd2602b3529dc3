"""`show --variables` on ceph-mon compared with gdb's `bt full`; and what origins and variables add to `ingest`."""

import json
import os
import re
import tempfile
from pathlib import Path

from bench import ceph
from bench.measure import INQUEST, Cost, measure, report
from bench.peers import peer_commands
from demo.cores import Argument
from demo.fleet import make_fleet

LATER_CORES = 5
ROUNDS = 15


def compare_with_gdb(first: Path, later: list[Path]) -> None:
    def show(core: Path) -> Cost:
        return measure([INQUEST, "show", "--variables", core, "--symbols", ceph.DEBUG_FOLDER, "--json"])

    show(first)
    costs = [show(core) for core in later]
    command = peer_commands(ceph.PROGRAM, later[0], ceph.DEBUG_FOLDER)["gdb"]
    gdb = measure(["bt full" if word == "thread apply all bt" else word for word in command])
    frames = json.loads(costs[0].output)["threads"][0]["frames"]
    numbers = [one for frame in frames for one in frame.get("variables", []) if (one["value"] or "").isdigit()]
    same = [one for one in numbers if re.search(rf"\b{one['name']}( = |=|@entry=){one['value']}\b", gdb.output)]
    assert len(same) >= 0.9 * len(numbers) > 0
    costs.sort(key=lambda cost: cost.seconds)
    report("show --variables on a later core of ceph-mon, median", costs[len(costs) // 2], "gdb", gdb.seconds)


def report_cost_of_origins(work: str, inputs: list[Argument], store: Path) -> None:
    def ingest(*flags: str) -> float:
        command: list[Argument] = [INQUEST, "ingest", *inputs, *flags, "--jobs", "1", "--db", store]
        return measure(command, before=lambda: store.unlink(missing_ok=True)).seconds

    # The two take turns, so that a busy moment of the machine does not fall on one of them.
    os.sync()
    rounds = [(ingest("--no-origins"), ingest()) for _ in range(ROUNDS)]
    without, whole = min(times[0] for times in rounds), min(times[1] for times in rounds)
    print(
        f"ingest of {work}: {whole / without:.2f} times as long as with --no-origins "
        f"({whole:.3f} s against {without:.3f} s)"
    )


def main() -> None:
    ceph.unpack()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        first, *later = (ceph.crash_monitor(folder / f"ceph{n}", 3 - n / 2) for n in range(1 + LATER_CORES))
        compare_with_gdb(first, later)
        report_cost_of_origins("five later cores of ceph-mon", [*later, "--symbols", ceph.DEBUG_FOLDER], folder / "db")
        for seed in range(5):
            make_fleet(folder / f"fleet{seed}", seed)
        report_cost_of_origins("1,000 of the demo's cores", [*folder.glob("fleet*/cores")], folder / "db")


if __name__ == "__main__":
    main()
