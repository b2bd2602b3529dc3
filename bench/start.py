"""The start-up of the portable and the installed program, compared with /bin/true."""

import os
import subprocess
import tempfile
import time
from statistics import median

from bench.measure import INQUEST

RUNS = 500


def seconds_to_run(command: list[str]) -> float:
    start = time.perf_counter()
    silent = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    assert os.waitpid(os.posix_spawn(command[0], command, os.environ, file_actions=silent), 0)[1] == 0
    return time.perf_counter() - start


def main() -> None:
    subprocess.run(["cmake", "--build", INQUEST.parent, "--target", "portable"], check=True, capture_output=True)
    with tempfile.TemporaryDirectory() as folder:
        archive = max(INQUEST.parent.glob("inquest-*-linux-*.tar.zst"))
        subprocess.run(["tar", "-xf", archive, "--strip-components=1", "-C", folder], check=True)
        commands = [["/bin/true"], [f"{folder}/bin/inquest", "--version"], [str(INQUEST), "--version"]]
        # They take turns, so that each meets the same noise.
        rounds = [[seconds_to_run(command) for command in commands] for _ in range(RUNS)]
    true, portable, installed = (median(seconds[n] for seconds in rounds) for n in range(3))
    for name, seconds in (("portable", portable), ("installed", installed)):
        print(f"start-up of the {name} program: {seconds / true:.3g} times /bin/true "
              f"({seconds * 1000:.2f} ms against {true * 1000:.2f} ms)")


if __name__ == "__main__":
    main()
