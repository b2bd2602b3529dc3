"""Starts a program or a job that hangs, asks `stacks` about it, and ends all its processes."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from tests.support import PROGRAMS, inquest_json

HANGS = PROGRAMS / "hangs"
SAMPLED = ["--samples", "3", "--interval", "300ms"]
# Open MPI 5 keeps to loopback only where there is no other interface.
ALONE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
IS_OPEN_MPI_5 = shutil.which("prterun") is not None
LAUNCHERS = {
    "mpich": ["mpirun.mpich", "-disable-auto-cleanup", "-iface", "lo", "-launcher", "fork", "-hosts", "127.0.0.1",
              "-np"],
    "openmpi": [*ALONE * IS_OPEN_MPI_5, "mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--mca", "pml",
                "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo", "--mca",
                f"{'prte' if IS_OPEN_MPI_5 else 'orte'}_allowed_exit_without_sync", "1", "-np"],
}


def torch_launcher(size, *command):
    script = f'for r in $(seq 0 {size - 1}); do RANK=$r WORLD_SIZE={size} GLOO_SOCKET_IFNAME=lo "$@" & done; wait'
    return ["sh", "-c", script, "sh", *command]


def descendants(pid):
    found = [pid]
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            found += [below for child in listing.read_text().split() for below in descendants(int(child))]
    return found


class Job:
    def __init__(self, process):
        self.process = process
        self.flags = ["--pid", process.pid, "--children"]

    def stacks(self, *flags, **options):
        return inquest_json("stacks", *self.flags, *flags, **options)

    def once(self, condition, *flags):
        """The first result for which the condition holds; or else the last, for the test to fail on."""
        deadline = time.monotonic() + 90
        while True:
            time.sleep(0.2)
            result = self.stacks(*flags, status=None)
            if ("error" not in result and condition(result)) or time.monotonic() > deadline:
                return result


@contextlib.contextmanager
def started(folder, *command):
    with subprocess.Popen(list(map(str, command)), cwd=folder, env={**os.environ, "UCX_TLS": "self,sm"},
                          stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield Job(process)
        finally:
            for pid in reversed(descendants(process.pid)):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)


def verdict(result):
    """Each cause in short: the kinds of a cycle's or a stall's waits, and each culprit's rank or function."""

    def kinds(waits):
        return " ".join(sorted(wait["kind"] for wait in waits))

    return (
        [f"deadlock {kinds(deadlock['waits'])}" for deadlock in result["deadlocks"]]
        + [f"culprit {culprit['site'].split(' (')[0] if culprit['rank'] is None else culprit['rank']}"
           for culprit in result["culprits"]]
        + [f"stall {kinds(stall['waits'])}" for stall in result["stalls"]]
    )


def settled(job, expected, *flags):
    result = job.once(lambda result: verdict(result) == expected, *flags)
    assert verdict(result) == expected, result.get("summary")
    return result
