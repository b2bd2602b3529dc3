"""The collector on hosts that keep no cores."""

import os
import shutil
import subprocess

import pytest

from tests.support import INQUEST, sql
from tests.support.collecting import host_fixture, running, wait_for  # noqa: F401
from tests.support.serving import serving

JOURNAL_REMOTE = os.environ.get("INQUEST_JOURNAL_REMOTE", "/lib/systemd/systemd-journal-remote")


def failed_check(line):
    return f"ledger: ledger.c:{line}: post{line}: Assertion `total >= 0' failed.\n"


def sites(db):
    return [row["site"] for row in sql(db, "SELECT site FROM cases ORDER BY site")]


def append(path, text):
    with open(path, "a") as log:
        log.write(text)


def test_a_file_is_read_once_through_rotation_and_truncation(host, db):
    log = host.folder / "ledger.log"
    append(log, failed_check(1) + failed_check(2)[:20])
    with serving(db) as server:

        def sent():
            return host.flush(server.url, "--follow", log)["sent"]

        assert [sent(), sent()] == [1, 0]
        append(log, failed_check(2)[20:])
        log.rename(f"{log}.1")
        append(log, "starting\n" * 20 + failed_check(3))
        assert sent() == 2
        log.write_text(failed_check(4))
        assert sent() == 1
        log.unlink()
        assert "no such file" in host.flush(server.url, "--follow", log, status=2)["failed"][0]["error"]
    assert sites(db) == ["post1", "post2", "post3", "post4"]


def test_the_daemon_follows_a_file(host, db):
    log = host.folder / "ledger.log"
    append(log, failed_check(1))
    with serving(db) as server, running(
        INQUEST, "collect", "--spool", host.spool, "--server", server.url, "--follow", log, "--label", "region=west"
    ):
        wait_for(lambda: db[1].exists() and sites(db) == ["post1"])
        append(log, failed_check(2))
        wait_for(lambda: sites(db) == ["post1", "post2"])
    assert sql(db, "SELECT count(*) AS cases FROM labels WHERE key = 'region'") == [{"cases": 2}]


@pytest.mark.skipif(not shutil.which("journalctl") or not os.path.exists(JOURNAL_REMOTE),
                    reason="systemd-journal-remote, which writes this test's journal, is not installed")
def test_a_real_journal_is_read_from_its_cursor(host, db):
    folder = host.folder / "journal"
    folder.mkdir()

    def write(number):
        entry = (f"__REALTIME_TIMESTAMP={1772359200 + number}000000\n__MONOTONIC_TIMESTAMP={number}000000\n"
                 f"_BOOT_ID={'1' * 32}\n_HOSTNAME=n7\nSYSLOG_IDENTIFIER=ledger\n_PID={4000 + number}\n"
                 f"MESSAGE={failed_check(number)}\n")
        subprocess.run([JOURNAL_REMOTE, "-o", folder / "n7.journal", "-"], input=entry.encode(), capture_output=True,
                       check=True)

    with serving(db) as server:
        for number in (1, 2):
            write(number)
            assert [host.flush(server.url, "--follow", folder)["sent"] for _ in range(2)] == [1, 0]
        with running(INQUEST, "collect", "--spool", host.spool, "--server", server.url, "--follow", folder):
            write(3)
            wait_for(lambda: sites(db) == ["post1", "post2", "post3"])
    assert sql(db, "SELECT host, min(time) AS time FROM cases") == [{"host": "n7", "time": "2026-03-01T10:00:01Z"}]
