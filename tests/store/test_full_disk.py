"""A store on a file system that is really full can be exported and pruned."""

import subprocess
from pathlib import Path

import pytest

from tests.support import inquest_json
from tests.support.collecting import running, wait_for
from tests.support.packaged import namespaces
from tests.support.serving import CASES, case, lines, serving
from tests.support.storing import as_lines

CUT = "2026-04-01"
KEPT_FROM = 31 * 24


def cases(first, count):
    return [case(number, request=f"{number}-" * 200) for number in range(first, first + count)]


class SmallDisk:
    """A tmpfs in another mount namespace. SQLite resolves links, so each command is run inside that."""

    def __init__(self, holder, folder):
        self.enter = ["nsenter", "--target", str(holder.pid), "--mount", "--user", "--preserve-credentials"]
        if Path(f"/proc/{holder.pid}/ns/user").readlink() == Path("/proc/self/ns/user").readlink():
            del self.enter[-2:]
        self.filler = Path(f"/proc/{holder.pid}/root{folder}/filler")
        self.db = ["--db", folder / "fleet.db"]

    def fill(self):
        subprocess.run(["dd", "if=/dev/zero", f"of={self.filler}", "bs=4k", "oflag=append", "conv=notrunc"],
                       capture_output=True)

    def run(self, *arguments, **options):
        return inquest_json(*arguments, *self.db, wrapper=self.enter, **options)

    def assert_pruned(self, stored):
        assert self.run("prune", "--before", CUT)["cases"] == KEPT_FROM
        assert self.run("sql", "PRAGMA integrity_check")["rows"] == [["ok"]]
        assert self.run("sql", "SELECT count(*) FROM cases")["rows"] == [[stored - KEPT_FROM]]


@pytest.fixture
def disk(tmp_path):
    (tmp_path / "small").mkdir()
    script = 'mount -t tmpfs -o size=12m none "$0" && echo && exec sleep 1000'
    with running(*namespaces("mount"), "sh", "-c", script, tmp_path / "small", stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        yield SmallDisk(holder, tmp_path / "small")


def test_with_no_free_byte(disk, tmp_path):
    disk.run("import", "-", input=as_lines(cases(0, 1000)))
    disk.fill()
    assert disk.run("export", "-o", tmp_path / "all.jsonl")["exported"] == 1000
    disk.assert_pruned(1000)
    assert disk.run("import", "-", input=as_lines(cases(1000, 10)))["added"] == 10


@pytest.mark.parametrize("is_killed", [False, True])
def test_after_the_server_has_filled_it(disk, tmp_path, is_killed):
    with serving(disk.db, "--rate-limit", 0, wrapper=disk.enter) as server:
        stored = 0
        while server.request("POST", CASES, lines(cases(stored, 100))).status == 200:
            stored += 100
        disk.fill()
        assert stored > KEPT_FROM and "cannot be stored" in server.request("GET", "/healthz").json["error"]
        if is_killed:
            server.process.kill()
            server.process.wait()
        assert disk.run("export", "-o", tmp_path / "all.jsonl")["exported"] == stored
        disk.assert_pruned(stored)
        if not is_killed:
            wait_for(lambda: server.request("GET", "/healthz").status == 200)
            assert server.upload(cases(stored, 100))["added"] == 100
