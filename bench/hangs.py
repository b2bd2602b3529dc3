"""`stacks` compared with py-spy on 500 live Python threads; and its growth with the number of saved ranks."""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from bench.measure import INQUEST, ROOT, measure, report

PY_SPY = ROOT / "build" / "peers" / "pystack" / "bin" / "py-spy"
THREADS = """
import queue, socket, threading, time
held = threading.Lock(); held.acquire()
waits = [held.acquire, queue.Queue().get, lambda: time.sleep(1e6), lambda: pair[0].recv(1)]
def through_c(depth, wait):
    sorted([depth], key=lambda _: descend(depth - 1, wait))
def descend(depth, wait):
    return wait() if depth <= 0 else (through_c if depth % 2 else descend)(depth - 1 + depth % 2, wait)
pair = socket.socketpair()
for n in range(500): threading.Thread(target=descend, args=(n % 7, waits[n % 4]), daemon=True).start()
print(flush=True); time.sleep(1e6)
"""


def python_threads() -> None:
    with subprocess.Popen([sys.executable, "-c", THREADS], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout and process.stdout.readline()
            time.sleep(1)
            ours = measure([INQUEST, "stacks", "--pid", str(process.pid), "--json"], runs=10)
            theirs = measure([PY_SPY, "dump", "--native", "--json", "--pid", str(process.pid)], runs=10)
            plain = measure([PY_SPY, "dump", "--json", "--pid", str(process.pid)])
        finally:
            process.kill()
    folded = {
        thread["id"]: [(frame["function"], frame["line"]) for frame in stack["frames"] if frame["language"] == "python"]
        for stack in json.loads(ours.output)["stacks"]
        for thread in stack["threads"]
    }
    dumped = {
        thread["os_thread_id"]: [(frame["name"], frame["line"]) for frame in thread["frames"]]
        for thread in json.loads(plain.output)
    }
    assert folded == dumped, Counter(folded.get(tid) == frames for tid, frames in dumped.items())
    report("501 Python threads", ours, "py-spy dump --native", theirs.seconds)


def saved_job(folder: Path) -> list[str]:
    """The lines of a real job of four ranks, of which rank 1 loops."""
    program = folder / "ranks"
    subprocess.run(["mpicxx.mpich", "-O2", "-g", ROOT / "tests/programs/hangs/ranks.cpp", "-o", program], check=True)
    launch = ["mpirun.mpich", "-launcher", "fork", "-hosts", "127.0.0.1", "-np", "4", str(program), "loop"]
    with subprocess.Popen(launch, cwd=folder, stdout=subprocess.DEVNULL) as job:
        try:
            time.sleep(3)
            saved = measure([INQUEST, "stacks", "--pid", str(job.pid), "--children", "--save"]).output
        finally:
            job.terminate()
    return sorted(saved.splitlines(), key=lambda line: int(json.loads(line.split(" ", 2)[2])["rank"]))


def saved_ranks(folder: Path) -> None:
    lines = saved_job(folder)
    costs = []
    for size in (1638, 16_384):
        with open(folder / "saved", "w") as saved:
            for rank in range(size):
                line = re.sub(r'"job_size": ?4', f'"job_size":{size}', lines[1 if rank == 1 else rank % 2 * 2])
                start = f'{{"label":"rank{rank}","host":"n{rank}","rank":{rank},"frames"'
                print(re.sub(r'\{"label".*?"frames"', start, line), file=saved)
        costs.append(measure([INQUEST, "stacks", folder / "saved"], runs=5))
        assert f"{size - 1:,} ranks in MPI_Allreduce, 1 outside MPI" in costs[-1].output
    print(
        f"16,384 saved ranks: {costs[1].seconds / costs[0].seconds:.1f} times as long as 1,638 "
        f"({costs[1].seconds:.3f} s), peak {costs[1].peak_mib:.0f} MiB, {len(costs[1].output.splitlines())} lines"
    )


def main() -> None:
    python_threads()
    with tempfile.TemporaryDirectory() as name:
        saved_ranks(Path(name))


if __name__ == "__main__":
    subprocess.run([ROOT / "scripts" / "setup-peers", "pystack"], check=True)
    main()
