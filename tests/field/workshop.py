"""Builds the field programs, and crashes them."""

import os
import shlex
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tests.support import PATIENCE, PEERS, PROGRAMS, ROOT, run

SOURCES = PROGRAMS / "field"


class Missing(Exception):
    """Something that a crash needs is not installed."""


def peer(name):
    if not (PEERS / name).is_dir():
        raise Missing(f"{name} is not installed; run scripts/setup-peers")
    return PEERS / name


def installed(path):
    found = shutil.which(path) or next((str(p) for p in Path("/").glob(path.lstrip("/"))), None)
    if not found:
        raise Missing(f"{path} is not installed")
    return found


@dataclass
class Crashed:
    core: Path
    log: Path


class Workshop:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.count = 0

    def new_folder(self):
        self.count += 1
        folder = self.folder / str(self.count)
        folder.mkdir(parents=True)
        return folder

    @cache
    def compile(self, source, flags="", compiler=None, name=None):
        is_c = source.endswith(".c")
        output = self.new_folder() / (name or Path(source).stem)
        run(compiler or ("gcc" if is_c else "g++"), *([] if is_c else ["-std=c++20"]), "-O2", "-g", "-pthread",
            SOURCES / source, "-o", output, *shlex.split(flags))
        return output

    @cache
    def go(self, source, version=None, flags=""):
        output = self.new_folder() / Path(source).stem
        environment = {**os.environ, "GOCACHE": str(ROOT / "build" / "go-cache"), "GO111MODULE": "off",
                       "GOTOOLCHAIN": "local", "CGO_ENABLED": "1" if source == "calls_c.go" else "0", "CC": "gcc"}
        run(peer(version) / "bin" / "go" if version else installed("go"), "build", "-o", output, *shlex.split(flags),
            SOURCES / source, env=environment)
        return output

    @cache
    def rust(self, version=None):
        output = self.new_folder() / "failures"
        run(peer(version) / "bin" / "rustc" if version else installed("/usr/bin/rustc"), "-O", "-g",
            "-C", "panic=abort", "-C", "linker=gcc", SOURCES / "failures.rs", "-o", output)
        return output

    @cache
    def java_classes(self):
        folder = self.new_folder()
        run(installed("javac"), "-d", folder, SOURCES / "Failures.java")
        return folder

    def crash(self, *command, env=None, then=None, stdin=None, folder=None, user=None):
        """`then` is called with the running process and its folder."""
        folder = folder or self.new_folder()
        log = folder / "output.log"
        with open(log, "wb") as output, subprocess.Popen(
            ["sh", "-c", 'ulimit -c unlimited; exec "$@"', "sh", *map(str, command)], cwd=folder, user=user,
            env={**os.environ, **(env or {})}, stdin=subprocess.PIPE, stdout=output, stderr=output,
        ) as process:
            try:
                if then:
                    then(process, folder)
                process.communicate(stdin, timeout=PATIENCE)
            finally:
                process.kill()
        cores = list(folder.glob("core*"))
        assert cores, f"{command} left no core (status {process.returncode}): {log.read_text(errors='replace')[-2000:]}"
        return Crashed(cores[0], log)


def like_a_watchdog(process, _folder):
    """Aborts the process once its threads have settled."""
    deadline = time.monotonic() + PATIENCE
    while len(os.listdir(f"/proc/{process.pid}/task")) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    time.sleep(0.4)
    process.send_signal(signal.SIGABRT)
