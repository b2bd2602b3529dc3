"""Starts tests/programs/parked.cpp, and stops it again."""

import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path


def states(pid):
    return [path.read_text().rsplit(")", 1)[1].split()[0] for path in Path(f"/proc/{pid}/task").glob("*/stat")]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def parked(program, folder, *arguments):
    """Gives the process once all its threads sleep. Its `ids` are the threads that the mode is about."""
    folder.mkdir(exist_ok=True)
    with subprocess.Popen(
        ["sh", "-c", 'ulimit -c unlimited; exec "$@"', "sh", program, *map(str, arguments)],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            process.ids = [int(word) for word in process.stdout.readline().split()[1:]]
            process.folder = folder
            wait_until(lambda: set(states(process.pid)) <= {"S", "D"})
            yield process
        finally:
            process.kill()


def dump(process):
    """Has the kernel write the process's core, as a watchdog would."""
    process.send_signal(signal.SIGABRT)
    process.wait(120)
    return next(process.folder.iterdir())
