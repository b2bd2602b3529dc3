"""A store that cannot be written, and output that cannot be delivered: a clear message, and nothing lost."""

import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.storing import as_lines, case, exported, put, random_cases
from tests.support import INQUEST, inquest, inquest_json, sql

WRITERS = [["import", "-"], ["label", "--all", "--set", "a=b"], ["prune", "--before", "2030-01-01"]]


def limit_files_to(size):
    def apply():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return apply


def as_another_user(folder):
    """Nothing is read-only to root, and another user may not be able to reach the build."""
    return {"user": 65534, "executable": shutil.copy(INQUEST, folder)} if os.geteuid() == 0 else {}


def test_no_room_for_the_database(db):
    put(db, [case("old")])
    more = list(random_cases(1, 3000))
    error = put(db, more, status=2, preexec_fn=limit_files_to(300_000))["error"]
    assert str(db[1]) in error and "full" in error
    assert sql(db, "PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    assert [line["id"] for line in exported(db)] == ["old"]
    assert put(db, more)["added"] == len(more)


def test_a_really_full_disk(tmp_path):
    (tmp_path / "small").mkdir()
    (tmp_path / "more").write_bytes(as_lines(random_cases(1, 3000)))
    private = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=600k none small"
    if subprocess.run([*private, mount], cwd=tmp_path, capture_output=True).returncode != 0:
        pytest.skip("this machine gives a test no file system of its own")
    script = f'{mount}; export INQUEST_DB=small/db; "$0" import -; "$0" import more; "$0" export'
    finished = subprocess.run(
        [*private, script, INQUEST], cwd=tmp_path, input=as_lines([case("old")]), capture_output=True
    )
    assert b"small/db: the disk is full" in finished.stderr and finished.stdout.count(b'"id"') == 1


def test_an_export_that_cannot_finish_leaves_the_old_file(db, tmp_path):
    put(db, random_cases(1, 1000))
    (tmp_path / "out").mkdir()
    file = tmp_path / "out" / "all.jsonl"
    file.write_text("old")
    assert str(file) in inquest_json("export", "-o", file, *db, status=2, preexec_fn=limit_files_to(100_000))["error"]
    assert list(file.parent.iterdir()) == [file] and file.read_text() == "old"
    assert "No space left" in inquest("export", "-o", "/dev/full", *db, status=2).stderr
    assert "the store itself" in inquest("export", "-o", db[1], *db, status=2).stderr


def test_a_closed_pipe(db):
    put(db, [case("a")])
    reader, writer = os.pipe()
    os.close(reader)
    finished = subprocess.run([INQUEST, "export", *db], stdout=writer, stderr=subprocess.PIPE, timeout=60)
    os.close(writer)
    assert finished.returncode == 2 and b"the pipe was closed" in finished.stderr


@pytest.mark.parametrize("folder_mode", [0o555, 0o777])
def test_a_read_only_database_can_be_read_but_not_written(folder_mode):
    with tempfile.TemporaryDirectory() as name:
        db = ["--db", Path(name) / "cases.db"]
        put(db, [case("a", time="2026-03-01")])
        options = as_another_user(name)
        db[1].chmod(0o444)
        os.chmod(name, folder_mode)
        for command in WRITERS:
            assert "read-only" in inquest_json(*command, *db, input=as_lines([case("b")]), status=2, **options)["error"]
        assert inquest_json("export", *db, **options)["exported"] == 1
        assert inquest_json("clusters", *db, **options)["clusters"][0]["count"] == 1


def test_a_link_in_a_read_only_folder_reaches_the_databases_log():
    with tempfile.TemporaryDirectory() as name:
        live, sealed = Path(name) / "live", Path(name) / "sealed"
        live.mkdir()
        sealed.mkdir()
        db = ["--db", live / "cases.db"]
        put(db, [case("a")])
        # While another connection is open, new cases stay in the log.
        other = sqlite3.connect(db[1])
        other.execute("SELECT count(*) FROM cases").fetchall()
        put(db, [case("b")])
        (sealed / "link.db").symlink_to(db[1])
        options = as_another_user(name)
        for folder, mode in ((name, 0o755), (live, 0o777), (sealed, 0o555)):
            os.chmod(folder, mode)
        assert inquest_json("export", "--db", sealed / "link.db", **options)["exported"] == 2
        other.close()


def test_a_locked_database_can_be_read_and_a_writer_gives_up(db):
    put(db, [case("a")])
    other = sqlite3.connect(db[1], isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    assert len(exported(db)) == 1
    assert "locked" in put(db, [case("b")], status=2)["error"]
    other.close()
    assert put(db, [case("b")])["added"] == 1


@pytest.mark.parametrize(
    "change, message",
    [("PRAGMA user_version = 99", "newer inquest"), ("PRAGMA application_id = 1", "not an inquest database")],
)
def test_a_newer_or_foreign_database_is_left_untouched(db, change, message):
    put(db, [case("a", time="2026-03-01")])
    sqlite3.connect(db[1]).execute(change).connection.close()
    before = db[1].read_bytes()
    for command in [*WRITERS, ["export"], ["clusters"]]:
        assert message in inquest_json(*command, *db, input=as_lines([case("b")]), status=2)["error"]
    assert db[1].read_bytes() == before


@pytest.mark.parametrize("damage", ["cluster = NULL", "cluster = 99", f"time = {2**63 - 1}"])
def test_damaged_rows_are_refused_and_can_be_exported(db, damage):
    put(db, [case("a", time="2026-03-01")])
    sqlite3.connect(db[1], isolation_level=None).execute(f"UPDATE case_facts SET {damage}").connection.close()
    assert "damaged" in inquest_json("explain", *db, status=2)["error"]
    assert [line["id"] for line in exported(db)] == ["a"]


def test_writers_at_once_store_each_case_once(db, tmp_path):
    (tmp_path / "cases").write_bytes(as_lines(random_cases(2, 1000)))
    command = [INQUEST, "import", tmp_path / "cases", *db]
    writers = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [writer.wait(100) for writer in writers] == [0] * 4 and len(exported(db)) == 1000
