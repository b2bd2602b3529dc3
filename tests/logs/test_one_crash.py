"""A crash is one case, whichever logs and cores tell of it, and in whatever order."""

import json
import re
import subprocess

import pytest

from demo.fleet import build_service
from tests.support import PATIENCE, inquest, inquest_json
from tests.support.dialects import journal_record
from tests.support.storing import clickhouse, exported, new_db  # noqa: F401


@pytest.fixture(scope="module")
def crashes(kernel_cores, tmp_path_factory):
    """Three crashes of one bug: each one's pid, trace and core."""
    folder = tmp_path_factory.mktemp("service")
    build_service(folder, "old")

    def crash(number):
        (folder / str(number)).mkdir()
        with subprocess.Popen(
            ["sh", "-c", 'ulimit -c unlimited; exec "$@"', "sh", folder / "old" / "service",
             "null-parent", "0", "trace"],
            cwd=folder / str(number), stderr=subprocess.PIPE, text=True,
        ) as process:
            trace = process.communicate(timeout=PATIENCE)[1]
        return process.pid, trace, next((folder / str(number)).iterdir())

    return [crash(number) for number in range(3)]


def cases(db):
    return exported(db, "--cases-only")


def as_journal(pid, trace, core):
    records = (journal_record(line, "n1", "service", pid, int(core.stat().st_mtime)) for line in trace.splitlines())
    return "".join(record + "\n" for record in records)


def test_a_log_that_is_read_as_it_grows(crashes, new_db, tmp_path):  # noqa: F811
    db, log = new_db(), tmp_path / "service.log"
    text = "".join(f"listening on port 80\n{trace}" for _, trace, _ in crashes)
    for size in [*range(100, len(text), 331), len(text), len(text)]:
        log.write_text(text[:size])
        inquest("ingest", "--logs", log, *db)
    whole = new_db()
    inquest("ingest", "--logs", log, *whole)
    assert [case["site"] for case in cases(db)] == ["Document::parent_version"] * 3
    assert [case["stack"] for case in cases(db)] == [case["stack"] for case in cases(whole)]


def test_two_logs_and_a_rotated_copy(crashes, new_db, tmp_path):  # noqa: F811
    db = new_db()
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "stderr.log").write_text("".join(trace for _, trace, _ in crashes))
    (tmp_path / "logs" / "journal.json").write_text("".join(as_journal(*crash) for crash in crashes))
    assert inquest_json("ingest", tmp_path / "logs", *db)["skipped"] == 2
    assert inquest_json("ingest", "--logs", tmp_path / "logs", *db)["added"] == 3
    subprocess.run(["gzip", tmp_path / "logs" / "stderr.log"], check=True)
    assert inquest_json("ingest", "--logs", tmp_path / "logs", *db)["added"] == 0
    assert [case["labels"]["host"] for case in cases(db)] == ["n1"] * 3


@pytest.mark.parametrize("is_core_first", [True, False])
def test_the_core_wins_and_keeps_the_labels_of_the_log(crashes, new_db, tmp_path, is_core_first):  # noqa: F811
    db, log = new_db(), tmp_path / "journal.json"
    log.write_text("".join(as_journal(*crash) for crash in crashes))
    inputs = [log, crashes[1][2]]
    for path in reversed(inputs) if is_core_first else inputs:
        inquest("ingest", "--logs", path, *db)
    inquest("ingest", "--logs", *inputs, *db)
    [cluster] = inquest_json("clusters", *db)["clusters"]
    assert (cluster["count"], cluster["mechanism"]) == (3, "null-dereference")
    from_core = inquest_json("show", inquest_json("show", crashes[1][2])["id"], *db)
    assert (from_core["mechanism"], from_core["labels"]["host"]) == ("null-dereference", "n1")
    assert from_core["measurements"]["reported_by"] is None

    copy = new_db()
    inquest("import", "-", *copy, input=inquest("export", *db).stdout.encode())
    assert inquest_json("ingest", "--logs", log, *copy)["added"] == 0
    assert inquest_json("rediagnose", *copy)["changed"] == 0
    assert sorted(case["id"] for case in cases(copy)) == sorted(case["id"] for case in cases(db))


def test_the_same_lines_from_other_hosts_or_times_are_other_crashes(db):
    message = "ledger: ledger.c:12: post: Assertion `total >= 0' failed."
    lines = [journal_record(message, host, "ledger", 7, 1772359200 + later) for host in "ab" for later in (0, 30, 60)]
    for added in (6, 0):
        assert inquest_json("ingest", "--logs", "-", *db, input="\n".join(lines).encode())["added"] == added
    assert [cluster["count"] for cluster in inquest_json("clusters", *db)["clusters"]] == [6]


def test_the_kernel_the_program_and_systemd_tell_of_one_crash(crashes):
    pid, trace, _ = crashes[0]
    ip = re.findall(r"\[0x(\w+)\]", trace)[2]
    lines = [f"service[{pid}]: {line}" for line in trace.splitlines()] + [
        f"kernel: service[{pid}]: segfault at 8 ip {ip} sp 00007ffe35c93ef0 error 4 in service[{ip[:-3]}000+2000]",
        "systemd[1]: service.service: Main process exited, code=killed, status=11/SEGV",
    ]
    shown = inquest_json("show", "-", input="".join(f"2026-03-01T10:00:00+0000 n1 {line}\n" for line in lines).encode())
    assert "crashes" not in json.dumps(shown["warnings"])
    assert (shown["mechanism"], shown["confidence"]) == ("null-dereference", "high")
    assert (shown["site"], shown["time"]) == ("Document::parent_version", "2026-03-01T10:00:00Z")


def test_coredumpctl_and_gdb_on_a_kernel_with_39_bit_addresses(db):
    text = """Process 22533 (emulator) of user 1000 dumped core.
Stack trace of thread 22533:
#0  0x000000556e648000 blit (emulator + 0x18000)
#1  0x000000556e648cc0 main (emulator + 0x18cc0)
Core was generated by `./emulator'.
Program terminated with signal SIGSEGV, Segmentation fault.
#0  0x000000556e648000 in blit ()
#1  0x000000556e648cc0 in main ()
"""
    assert inquest_json("ingest", "--logs", "-", *db, input=text.encode())["added"] == 1
