"""Fixtures for the collector's tests. No test sets core_pattern: real cores are piped in."""

import contextlib
import itertools
import json
import subprocess
import time

import pytest

from demo.cores import collect_core
from tests.support import PATIENCE, inquest, inquest_json, sql

# So that a slow build does not use up the share, after which crashes are only counted.
AMPLE_CPU = ["--cpu-share", "10000"]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


def imported(host, db):
    inquest("import", *host.files("outbox"), *db)
    return [inquest_json("show", row["id"], *db) for row in sql(db, "SELECT id FROM cases ORDER BY time")]


class Host:
    def __init__(self, folder, program):
        self.folder, self.program, self.spool = folder, program, folder / "spool"
        self.numbers = itertools.count()

    def crash(self, program=None):
        return collect_core([program or self.program], self.folder / f"core.{next(self.numbers)}")

    def run(self, *flags, **options):
        share = [] if "--cpu-share" in flags else AMPLE_CPU
        return inquest_json("collect", "--spool", self.spool, *share, *flags, **options)

    def collect(self, *flags, core=None, **options):
        return self.run(*flags, input=(core or self.crash()).read_bytes(), **options)

    def flush(self, url, *flags, **options):
        return self.run("--server", url, "--flush", *flags, **options)

    def files(self, folder):
        return sorted(path for path in (self.spool / folder).iterdir() if not path.name.startswith("."))

    def spooled(self):
        return [json.loads(path.read_text()) for path in self.files("outbox")]


@pytest.fixture(name="host")
def host_fixture(kernel_cores, programs, tmp_path):
    """Its program is static, so that no library's debug file is read for each crash."""
    return Host(tmp_path, programs.build("ledger.cpp", "-static"))
