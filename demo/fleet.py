"""Makes the demo's cores. The crashes are real; the hosts, regions, CPU types and times are simulated."""

import argparse
import csv
import os
import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path

from demo.cores import collect_core, kernel_writes_cores_here

SOURCE = Path(__file__).resolve().parent / "service.cpp"
LINK_FLAGS: dict[str, list[str]] = {"old": [], "new": ["-Wl,--no-as-needed", "-l:libunwind.so.8"]}
ORDINARY_BUGS = {"null-parent": 40, "null-callback": 30, "long-header": 25, "over-quota": 25, "bad-query": 15}
BAD_HOST = "h17"


@dataclass(frozen=True)
class Host:
    name: str
    region: str
    cpu_type: str
    build: str


@dataclass(frozen=True)
class Crash:
    bug: str
    host: Host
    time: datetime
    route: int
    handler: str
    file: str


def plan_crashes(seed: int) -> list[Crash]:
    rng = random.Random(seed)
    hosts = [
        Host(
            f"h{n:02}",
            ["north", "east", "south", "west"][n % 4],
            rng.choice(["icelake", "milan", "genoa"]),
            "new" if n % 5 in (1, 3) else "old",
        )
        for n in range(1, 41)
    ]
    bugs = [(bug, rng.choice(hosts)) for bug, count in ORDINARY_BUGS.items() for _ in range(count)]
    bugs += [("unwind-race", rng.choice([host for host in hosts if host.build == "new"])) for _ in range(40)]
    bugs += [("bad-cpu", host) for host in hosts if host.name == BAD_HOST for _ in range(25)]
    rng.shuffle(bugs)
    start = datetime(2026, 3, 1, tzinfo=timezone.utc)
    return [
        Crash(
            bug,
            host,
            start + timedelta(seconds=rng.randrange(14 * 86400)),
            rng.randrange(10_000),
            rng.choice(["none", "reraise"]),
            f"{host.region}/{host.name}/core.{number}",
        )
        for number, (bug, host) in enumerate(bugs)
    ]


def build_service(folder: Path, build: str) -> None:
    (folder / build).mkdir(parents=True)
    subprocess.run(
        [
            "g++",
            "-std=c++20",
            "-O2",
            "-g",
            "-fno-omit-frame-pointer",
            "-pthread",
            SOURCE,
            "-o",
            folder / build / "service",
            *LINK_FLAGS[build],
        ],
        check=True,
    )


def make_fleet(folder: Path, seed: int = 1, use_gcore: bool = False) -> list[Crash]:
    """Leaves cores/ and labels.csv in `folder`."""
    crashes = plan_crashes(seed)

    def crash_once(crash: Crash) -> None:
        command = [str(folder / crash.host.build / "service"), crash.bug, str(crash.route)]
        collect_core(
            [*command, "gcore" if use_gcore else crash.handler],
            folder / "cores" / crash.file,
            limits="ulimit -c 0" if use_gcore else "ulimit -c unlimited",
        )

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda build: build_service(folder, build), LINK_FLAGS))
        list(pool.map(crash_once, crashes))
    with open(folder / "labels.csv", "w", newline="") as labels:
        writer = csv.writer(labels)
        writer.writerow(["file", "cpu_type", "time"])
        writer.writerows([crash.file, crash.host.cpu_type, crash.time.isoformat()] for crash in crashes)
    return crashes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gcore", action="store_true", help="dump with gdb even where the kernel could")
    use_gcore = parser.parse_args().gcore or not kernel_writes_cores_here()
    folder = SOURCE.parent.parent / "build" / "demo"
    shutil.rmtree(folder, ignore_errors=True)
    writer = "gdb, as this machine sends cores elsewhere" if use_gcore else "the kernel"
    print(
        f"Crashing a small service {len(plan_crashes(1))} times. The cores are real, and written by {writer}.\n"
        "The 40 hosts, their regions and CPU types, and the times are simulated, as is one host's faulty CPU.",
        flush=True,
    )
    make_fleet(folder, use_gcore=use_gcore)


if __name__ == "__main__":
    main()
