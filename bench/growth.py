"""Time and memory at ten times the usual size. `scripts/bench explain` has the same for the study."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Callable

from bench.measure import INQUEST, compile_program, measure
from bench.stacks import parked_core
from demo.cores import Argument, collect_core


def threads(folder: Path, count: int) -> list[Argument]:
    return ["show", parked_core(compile_program("parked.cpp", folder / "parked"), count), "--json"]


def modules(folder: Path, count: int) -> list[Argument]:
    subprocess.run(["gcc", "-shared", "-x", "c", "/dev/null", "-o", folder / "empty.so"], check=True)
    build_id = subprocess.run(["readelf", "-n", folder / "empty.so"], capture_output=True).stdout.split()[-1]
    for n in range(count):
        content = (folder / "empty.so").read_bytes().replace(bytes.fromhex(build_id.decode()), n.to_bytes(20, "big"))
        (folder / f"{n}.so").write_bytes(content)
    preload = " ".join(str(folder / f"{n}.so") for n in range(count))
    command = ["env", f"LD_PRELOAD={preload}", str(compile_program("crasher.cpp", folder / "crasher"))]
    return ["show", collect_core([*command, "null_write", "none", "main"], folder / "core"), "--json"]


def cases(folder: Path, count: int) -> list[Argument]:
    with open(folder / "cases.jsonl", "w") as lines:
        for n in range(count):
            case = {"id": f"c{n}", "mechanism": "abort", "stack": [f"f{n % 50}", "main"]}
            print(json.dumps({**case, "labels": {"host": f"h{n % 997}"}}), file=lines)
    return ["import", folder / "cases.jsonl", "--db", folder / "db" / "cases.db"]


def write_log(folder: Path, thread_count: int, argument_length: int) -> list[Argument]:
    with open(folder / "log", "w") as log:
        for n in range(thread_count):
            print(f"\nThread {n + 1} (Thread 0x7f{n:08x} (LWP {n + 1})):", file=log)
            for level in range(10):
                place = f"0x{0x401000 + 16 * (n % 27 + level):016x}"
                print(f'#{level}  {place} in f{level} (n={n}, s="{"x" * argument_length}") at a.cpp:{level}', file=log)
    return ["stacks", folder / "log"]


JOBS: dict[str, tuple[int, Callable[[Path, int], list[Argument]]]] = {
    "threads in a core": (1000, threads),
    "modules in a core": (200, modules),
    "cases imported": (50_000, cases),
    "threads in a log": (50_000, lambda folder, count: write_log(folder, count, 20)),
    "characters in a log's lines": (5000, lambda folder, length: write_log(folder, 500, length)),
}


def main() -> None:
    for name, (size, prepare) in JOBS.items():
        costs = []
        for count in (size, 10 * size):
            with tempfile.TemporaryDirectory() as folder:
                store = Path(folder) / "db"

                def empty_store() -> None:
                    shutil.rmtree(store, ignore_errors=True)
                    store.mkdir()

                costs.append(measure([INQUEST, *prepare(Path(folder), count)], runs=3, before=empty_store))
        small, large = costs
        print(
            f"{name}, {size:,} to {10 * size:,}: time x{large.seconds / small.seconds:.1f} ({large.seconds:.3f} s), "
            f"memory x{large.peak_mib / small.peak_mib:.1f} ({large.peak_mib:.0f} MiB)",
            flush=True,
        )


if __name__ == "__main__":
    main()
