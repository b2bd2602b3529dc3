"""Runs inquest as a user would, and builds the programs that the tests crash."""

import json
import os
import platform
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INQUEST = Path(os.environ.get("INQUEST", ROOT / "build" / "inquest"))
PROGRAMS = ROOT / "tests" / "programs"
# scripts/setup-peers fills it.
PEERS = ROOT / os.environ.get("INQUEST_PEERS", "build/peers")
GLIBC = tuple(map(int, platform.libc_ver()[1].split(".")))
SANITIZED = "INQUEST_SANITIZED" in os.environ
# Asks for the long form of the tests that have one; see docs/testing.md.
FULL = "INQUEST_FULL" in os.environ
# A timeout in seconds. Reaching it always fails the test.
PATIENCE = 1000 if SANITIZED else 200
# Limits for one run on a hostile input: far above what it needs, and far below what a regression would use.
CPU_SECONDS = 200 if SANITIZED else 20
MEMORY = (1200 if SANITIZED else 400) << 20


def thinned(repeats):
    """Every seventh repeat under a sanitizer, which is slow and finds little more in similar runs."""
    return repeats[::7] if SANITIZED else repeats


def inquest(*arguments, status=0, wrapper=(), **options):
    command = [*wrapper, INQUEST, *map(str, arguments)]
    finished = subprocess.run(command, capture_output=True, timeout=PATIENCE, **options)
    finished.stdout, finished.stderr = finished.stdout.decode(), finished.stderr.decode()
    assert status is None or finished.returncode == status, finished.stdout[-2000:] + finished.stderr[-2000:]
    return finished


def inquest_json(*arguments, **options):
    return json.loads(inquest(*arguments, "--json", **options).stdout)


def sql(db, query):
    result = inquest_json("sql", query, *db)
    return [dict(zip(result["columns"], row)) for row in result["rows"]]


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True, errors="replace", timeout=PATIENCE,
        **options
    ).stdout


def without_unwind_tables(program, copy):
    run("objcopy", "--strip-debug", "-R", ".eh_frame", "-R", ".eh_frame_hdr", program, copy)
    return copy


def gdb(*arguments):
    return run("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", *arguments)


def crashing_frames(case):
    return next(thread["frames"] for thread in case["threads"] if thread["id"] == case["crashing_thread"])


def names(frames):
    """Function names without their parameters; None where there is no name."""
    return [frame["function"] and frame["function"].split("(")[0] for frame in frames]


class Programs:
    def __init__(self, folder):
        self.folder = folder
        self.built = {}

    def build(self, source, *flags, compiler="g++"):
        key = (source, compiler, flags)
        if key not in self.built:
            output = self.folder / str(len(self.built)) / Path(source).stem
            output.parent.mkdir(exist_ok=True)
            run(
                compiler,
                "-std=c++20",
                "-O2",
                "-g",
                "-pthread",
                PROGRAMS / source,
                "-o",
                output,
                *flags,
                cwd=output.parent
            )
            self.built[key] = output
        return self.built[key]

    def crasher(self, *flags, compiler="g++"):
        return self.build("crasher.cpp", "-fstack-protector-strong", *flags, compiler=compiler)
