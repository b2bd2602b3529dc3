"""Ingest beside gdb on the demo's 200 cores; and a core with 4 GiB of heap beside a small one."""

import json
import tempfile
from pathlib import Path

from bench.measure import INQUEST, Cost, compile_program, measure, report
from demo.cores import collect_core
from demo.fleet import make_fleet


def ingest(cores: Path, folder: Path, expected: int) -> Cost:
    store = folder / "bench.db"
    cost = measure(
        [INQUEST, "ingest", cores, "--jobs", "1", "--db", store, "--json"],
        runs=3,
        before=lambda: store.unlink(missing_ok=True),
    )
    assert json.loads(cost.output)["added"] == expected
    return cost


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        crashes = make_fleet(folder)
        gdb = sum(
            measure(
                [
                    "gdb",
                    "-nx",
                    "-batch",
                    "-ex",
                    "thread apply all bt",
                    folder / crash.host.build / "service",
                    folder / "cores" / crash.file,
                ]
            ).seconds
            for crash in crashes
        )
        report("ingest of 200 cores, one job", ingest(folder / "cores", folder, len(crashes)), "gdb", gdb)

        crasher = compile_program("crasher.cpp", folder / "crasher")
        small, huge = (
            collect_core([crasher, mode, "none", "main"], folder / mode, timeout=300)
            for mode in ("null_write", "huge_heap")
        )
        report(
            "ingest of a core with 4 GiB of heap",
            ingest(huge, folder, 1),
            "a small core",
            ingest(small, folder, 1).seconds,
        )


if __name__ == "__main__":
    main()
