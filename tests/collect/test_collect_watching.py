"""The collector beside systemd-coredump or apport, and as a service."""

import os
import platform
import shutil
import time
from pathlib import Path

import pytest

from tests.support.collecting import host_fixture, running, wait_for  # noqa: F401
from tests.support.serving import serving
from tests.support import INQUEST, inquest, sql
from tests.support.wrappers import CRASH_TIME, apport_report, systemd_file


def test_a_watched_folder_is_read_once_and_its_links_never(host, db):
    folder = host.folder / "watched"
    systemd_file(host.crash(), folder)
    (folder / "_usr_bin_ledger.0.crash").write_bytes(apport_report(host.crash()))
    (folder / "unfinished.crash").write_bytes(apport_report(host.crash()))
    (folder / "unfinished.crash").chmod(0)
    (folder / "ledger.0.upload").touch()
    (folder / "soft").symlink_to(host.crash())
    os.link(host.crash(), folder / "hard")
    (folder / "cut").write_bytes(host.crash().read_bytes()[:100])
    with serving(db) as server:
        result = host.flush(server.url, "--watch", folder, env=os.environ | {"TZ": "XXX-2"}, status=1)
        assert (result["sent"], [failure["path"] for failure in result["failed"]]) == (2, [str(folder / "cut")])
        assert host.flush(server.url, "--watch", folder)["crashes"] == []
    assert sql(db, "SELECT time, host FROM cases ORDER BY time") == [
        {"time": time, "host": platform.node()} for time in ("2026-03-01T08:00:00Z", CRASH_TIME)
    ]


def test_the_daemon_watches_reports_and_sends(host, db):
    folder = host.folder / "watched"
    folder.mkdir()
    with serving(db) as server, running(
        INQUEST,
        "collect",
        "--spool",
        host.spool,
        "--server",
        server.url,
        "--watch",
        folder,
        "--label",
        "host=h1",
        "--label",
        "region=west",
    ):
        wait_for(lambda: "host-report" in inquest("export", *db).stdout)
        systemd_file(host.crash(), folder)
        assert wait_for(lambda: sql(db, "SELECT host, mechanism FROM cases")) == [
            {"host": "h1", "mechanism": "null-dereference"}
        ]
    report = next(line for line in inquest("export", *db).stdout.splitlines() if "host-report" in line)
    assert '"h1"' in report and '"west"' in report and platform.release() in report


def test_a_watched_dump_waits_for_its_turn(host, db):
    folder = host.folder / "watched"
    os.utime(systemd_file(host.crash(), folder), (0, 0))
    with serving(db) as server:
        result = host.flush(server.url, "--watch", folder, "--cpu-share", 0)
        assert result["crashes"] == [] and "left for later" in result["warnings"][0]
        assert host.flush(server.url, "--watch", folder)["crashes"][0]["analysed"]


@pytest.mark.parametrize("stays_open", [True, False])
def test_a_dump_that_is_written_slowly_is_one_case(host, db, stays_open):
    (host.folder / "watched").mkdir()
    path, core = host.folder / "watched/core", host.crash().read_bytes()
    with serving(db) as server:
        def collected(age):
            os.utime(path, (0, time.time() - age))
            return [crash["mechanism"] for crash in host.flush(server.url, "--watch", path.parent)["crashes"]]

        with open(path, "wb", buffering=0) as writer:
            writer.write(core[:len(core) // 2])
            if not stays_open:
                writer.close()
            assert collected(1000 if stays_open else 10) == []
        path.write_bytes(core)
        assert collected(10) == ["null-dereference"]
        path.write_bytes(host.crash().read_bytes()[:-5000])
        assert len(collected(1000)) == 1


def test_only_a_dump_that_ends_early_waits(host, db):
    """The word in a warning about a missing file must not hold a whole dump back."""
    program = Path(shutil.copy(host.program, host.folder / "truncated"))
    (host.folder / "watched").mkdir()
    os.utime(host.crash(program).rename(host.folder / "watched/core"), (0, time.time() - 10))
    program.unlink()
    with serving(db) as server:
        result = host.flush(server.url, "--watch", host.folder / "watched")
    assert len(result["crashes"]) == 1 and any("truncated" in warning for warning in result["warnings"])


@pytest.mark.parametrize("flag", ["--without", "--runtime-frames"])
def test_a_wrong_setting_leaves_a_dump_to_be_tried_again(host, db, flag):
    folder = host.folder / "watched"
    systemd_file(host.crash(), folder)
    host.run("--report-host")
    with serving(db) as server:
        result = host.flush(server.url, "--watch", folder, flag, "misspelt", status=1)
        assert result["sent"] == 1 and "misspelt" in result["failed"][0]["error"]
        assert host.flush(server.url, "--watch", folder)["sent"] == 1
    assert sql(db, "SELECT mechanism FROM cases") == [{"mechanism": "null-dereference"}]


def test_the_daemon_gives_its_warnings_at_the_start(tmp_path):
    """The spool stays empty, so the server, a loopback address in a spelling that is not known as one, is not asked."""
    flags = ["--spool", tmp_path / "spool", "--server", "http://127.1:1", "--report-every", 0, "--daemon"]
    with open(tmp_path / "log", "w") as log, running(INQUEST, "collect", *flags, stderr=log):
        assert wait_for(lambda: "not encrypted" in (tmp_path / "log").read_text())
