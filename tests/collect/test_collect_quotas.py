"""The collector under a crash loop: its quotas of disk space and CPU time."""

import os
import shutil
import subprocess

from tests.support.collecting import host_fixture, imported, running, wait_for  # noqa: F401
from tests.support.serving import serving
from tests.support import INQUEST, inquest_json, sql


def test_the_first_cores_of_each_cluster_are_kept_under_the_quota(host, crash):
    kept = [host.collect("--keep-cores", 2)["crashes"][0]["core"] for _ in range(3)]
    assert [str(path) for path in host.files("cores")] == sorted(kept[:2]) and kept[2] is None

    def padded(mode, size):
        core = crash(mode)
        core.write_bytes(core.read_bytes() + os.urandom(size))
        return host.collect("--core-quota", 1, core=core)["crashes"][0]["core"]

    first, second, third = (padded("null_read", 350_000) for _ in range(3))
    assert first and second and not third
    assert padded("null_call", 350_000) and not padded("divide_by_zero", 2 << 20)
    assert sum(path.stat().st_size for path in (host.spool / "cores").iterdir()) <= 1 << 20
    assert len({path.name.split(".")[0] for path in host.files("cores")}) == 3


def test_with_no_space_for_a_copy_one_pass_is_enough(host, crash):
    result = subprocess.run(
        ["prlimit", "--fsize=30000", INQUEST, "collect", "--spool", host.spool],
        input=crash("null_write", thread="thread").read_bytes(),
        capture_output=True,
        timeout=100,
    )
    assert b"null-dereference" in result.stdout and b"one pass" in result.stderr and host.files("cores") == []


def test_a_loop_past_the_spools_quota_is_counted_in_its_cluster(host, db):
    cluster = {
        host.collect("--spool-quota", 0, "--time", 1772359200 + 60 * n)["crashes"][0]["cluster"] for n in range(6)
    }
    assert host.flush("http://127.0.0.1:1", "--retry-for", 0, status=2)["waiting"] == 1
    for _ in range(3):
        assert not host.collect("--spool-quota", 0, "--server", "http://127.0.0.1:1")["crashes"][0]["whole"]
    assert len(host.files("outbox")) == 2
    shutil.copytree(host.spool, host.folder / "backup")
    with serving(db) as server:
        assert host.flush(server.url)["sent"] == 9
        host.spool = host.folder / "backup"
        assert host.flush(server.url)["sent"] == 9
    assert [(row["id"], row["count"]) for row in inquest_json("clusters", *db)["clusters"]] == [(cluster.pop(), 9)]
    assert sql(db, "SELECT time FROM cases ORDER BY time")[5]["time"] == "2026-03-01T10:05:00Z"


def test_a_loop_cannot_crowd_out_a_rare_crash(host, crash):
    padding = ["--spool-quota", 1, *(f"--label=pad{n}={'x' * 1000}" for n in range(45))]
    assert [host.collect(*padding)["crashes"][0]["whole"] for _ in range(14)][-1] is False
    assert host.collect(*padding, core=crash("null_call"))["crashes"][0]["whole"]


def test_past_its_share_of_cpu_a_crash_is_counted_under_its_own_id(host, db):
    core = host.crash()
    assert not host.collect("--cpu-share", 0, core=core)["crashes"][0]["analysed"]
    (case,) = imported(host, db)
    assert (case["id"], case["site"], case["signal"]) == (
        inquest_json("show", core)["id"],
        "(not analysed: ledger)",
        "SIGSEGV",
    )


def test_crashes_wait_their_turn(host):
    command = [INQUEST, "collect", "--spool", host.spool, "--analysers", 1]
    first_core = host.crash().read_bytes()
    with running(*command, stdin=subprocess.PIPE) as first, open(host.crash(), "rb") as second_core:
        first.stdin.write(first_core)
        with running(*command, stdin=second_core) as second:
            wait_for((host.spool / "state" / "waiting0").exists)
            assert second.poll() is None and host.files("outbox") == []
            first.stdin.close()
            assert (first.wait(100), second.wait(100)) == (0, 0)
    assert [case["mechanism"] for case in host.spooled()] == ["null-dereference"] * 2
