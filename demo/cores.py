"""Runs a program until it crashes, and collects its core."""

import resource
import subprocess
import tempfile
from pathlib import Path
from typing import Mapping, Optional, Sequence, Union

Argument = Union[str, Path]


def kernel_writes_cores_here() -> bool:
    """Whether a crash leaves its core in the process's own folder."""
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    allowed = resource.getrlimit(resource.RLIMIT_CORE)[1] == resource.RLIM_INFINITY
    return allowed and bool(pattern) and pattern[0] not in "|@" and "/" not in pattern


def collect_core(
    command: Sequence[Argument],
    destination: Path,
    env: Optional[Mapping[str, str]] = None,
    limits: str = "ulimit -c unlimited",
    timeout: float = 30,
) -> Path:
    """Runs `command` in an empty folder, and moves the core that appears there to `destination`."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as folder:
        finished = subprocess.run(
            ["sh", "-c", f'{limits}; exec "$@"', "sh", *command],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=timeout,
        )
        written = list(Path(folder).iterdir())
        if not written:
            raise RuntimeError(
                f"{' '.join(map(str, command))} left no core (exit status {finished.returncode}): "
                f"{finished.stderr.decode(errors='replace')}"
            )
        max(written, key=lambda path: path.stat().st_size).rename(destination)
    return destination
