"""Unpacks Debian's ceph-mon with its debug files, runs it on loopback, and crashes it."""

import os
import signal
import socket
import subprocess
import time
import uuid
from pathlib import Path

from bench.measure import ROOT

UNPACKED = Path(os.environ.get("INQUEST_BENCH_CEPH", ROOT / "build" / "ceph"))
PROGRAM = UNPACKED / "usr/bin/ceph-mon"
DEBUG_FOLDER = UNPACKED / "usr/lib/debug"


def unpack() -> None:
    """Installing the packages would add users and services."""
    if (UNPACKED / "complete").exists():
        return
    UNPACKED.mkdir(parents=True, exist_ok=True)
    plan = subprocess.run(
        ["apt-get", "install", "--simulate", "--no-install-recommends", "ceph-mon"],
        check=True,
        capture_output=True,
        text=True,
    ).stdout
    libraries = {line.split()[1] for line in plan.splitlines() if line.startswith("Inst lib")}
    packages = libraries | {"ceph-mon", "ceph-base", "librados2", "ceph-mon-dbg", "librados2-dbg"}
    subprocess.run(["apt-get", "download", "-qq", *packages], cwd=UNPACKED, check=True)
    for package in UNPACKED.glob("*.deb"):
        subprocess.run(["dpkg", "-x", package, UNPACKED], check=True)
        package.unlink()
    (UNPACKED / "complete").touch()


def crash_monitor(folder: Path, seconds: float) -> Path:
    """The core of a monitor that was sent SIGSEGV after this long, and whose own handler raised it again."""
    folder.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    libraries = UNPACKED / "usr/lib/x86_64-linux-gnu"
    settings = {
        "fsid": uuid.uuid4(),
        "mon host": f"v2:127.0.0.1:{port}",
        "public addr": f"v2:127.0.0.1:{port}",
        "mon data": folder / "data",
        "run dir": folder,
        "crash dir": folder / "crash",
        "log file": folder / "log",
        "mon cluster log file": folder / "log",
        "erasure code dir": libraries / "ceph/erasure-code",
        "plugin dir": libraries / "ceph",
        "mon data avail crit": 0,
        **{f"auth {party} required": "none" for party in ("cluster", "service", "client")},
    }
    (folder / "conf").write_text("[global]\n" + "".join(f"{key} = {value}\n" for key, value in settings.items()))
    command = ["sh", "-c", 'ulimit -c unlimited; exec "$@"', "sh", str(PROGRAM), "-c", "conf", "-i", "a"]
    environment = {"PATH": os.defpath, "LD_LIBRARY_PATH": f"{libraries}:{libraries}/ceph"}
    subprocess.run([*command, "--mkfs"], cwd=folder, env=environment, check=True, capture_output=True)
    with subprocess.Popen([*command, "-f"], cwd=folder, env=environment, stderr=subprocess.DEVNULL) as monitor:
        time.sleep(seconds)
        monitor.send_signal(signal.SIGSEGV)
    return next(folder.glob("core*"))
