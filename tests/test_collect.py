"""The collector on one host: what it learns, what it keeps, and what it may touch."""

import contextlib
import os
import platform
import pwd
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from demo.cores import collect_core
from tests.collecting import host_fixture  # noqa: F401
from tests.serving import serving
from tests.support import INQUEST, ROOT, crashing_frames, inquest, inquest_json, names, run, sql
from tests.wrappers import CRASH_TIME, apport_report, systemd_file

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root has privileges to give up")


def wait_for(condition):
    deadline = time.monotonic() + 60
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


def test_the_case_is_the_one_that_show_gives_with_the_hosts_facts(host, crash, db):
    core = crash("freed_list_walk", env={"POD": "p7"})
    config = host.folder / "collect.conf"
    config.write_bytes(b'\xef\xbb\xbf# site\r\nlabel = region=west\r\nlabel = "rack=a #1"\r\nenv-label=pod=POD\r\n')
    result = host.collect("--config", config, "--label", "region=east", "--time", 1772359200, core=core)
    (case,), shown = imported(host, db), inquest_json("show", core)
    assert [case[key] for key in ("id", "mechanism", "threads")] == [
        shown[key] for key in ("id", "mechanism", "threads")
    ]
    assert case["time"] == CRASH_TIME and case["labels"]["cpu_model"] in Path("/proc/cpuinfo").read_text()
    expected = {"host": platform.node(), "kernel": platform.release(), "region": "east", "rack": "a #1", "pod": "p7"}
    assert expected.items() <= case["labels"].items()
    kept = subprocess.run(["zstd", "-dc", result["crashes"][0]["core"]], capture_output=True, check=True).stdout
    assert kept == core.read_bytes()


@pytest.mark.parametrize(
    "line, error",
    [
        ("sever = x", "line 2: there is no setting 'sever'"),
        ("keep-cores = many", "not a whole number"),
        ("server = http://a # b", "a line of its own"),
        ("user = a\nuser = b", "set twice"),
        ("label = x", "KEY=VALUE"),
        ("server = ftp://127.0.0.1", "http://"),
        ("user = no-such-user", "no such user"),
        ("spool", "NAME = VALUE"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, line, error):
    (tmp_path / "conf").write_text(f"spool = {tmp_path}/spool\n{line}\n")
    assert error in inquest("collect", "--config", tmp_path / "conf", status=2, input=b"").stderr


def test_the_printed_line_works_as_the_kernel_would_run_it(host, db):
    before = Path("/proc/sys/kernel/core_pattern").read_text()
    shipped = inquest_json("collect", "--config", ROOT / "packaging/collect.conf", "--print-core-pattern", status=None)
    assert "collect --config" in shipped.get("core_pattern", "") or "characters" in shipped["error"]
    line = inquest("collect", "--spool", "/s", "--print-core-pattern").stdout
    assert line.startswith(f"kernel.core_pattern=|{INQUEST.resolve()} ")
    assert Path("/proc/sys/kernel/core_pattern").read_text() == before
    with running("sleep", 100) as dying:
        values = {"/s": host.spool, "%P": dying.pid, "%t": 1772359200, "%d": 1}
        command = [str(values.get(word, word)) for word in line.split("|")[1].split()]
        subprocess.run(
            ["sh", "-c", 'exec "$@" >&- 2>&-', "sh", *command],
            input=host.crash().read_bytes(),
            env={},
            cwd="/",
            check=True,
            timeout=100,
        )
    (case,) = imported(host, db)
    assert (case["mechanism"], case["time"]) == ("null-dereference", CRASH_TIME)
    assert int(case["labels"]["process_age_seconds"]) < 200 and case["labels"]["cgroup"].startswith("/")


def test_binaries_come_from_the_dying_process_own_root(host, db):
    inside = host.folder / "container"
    inside.mkdir()
    program = shutil.copy(host.program, inside / "ledger")
    core = host.crash(program)
    program.unlink()
    script = f'mount -t tmpfs none "{inside}" && cp "{host.program}" "{program}" && echo && exec sleep 100'
    with running("unshare", "-rm", "sh", "-c", script, stdout=subprocess.PIPE) as dying:
        if not dying.stdout.readline():
            pytest.skip("this user may not make a mount namespace")
        host.collect("--pid", dying.pid, core=core)
    assert "post_entry" in crashing_frames(imported(host, db)[0])[0]["function"]


def test_a_deleted_program_is_read_from_the_process_even_if_it_ends_with_its_core(host, db):
    program = shutil.copy(shutil.which("bash"), host.folder / "shell")
    program.chmod(0o700)
    core = collect_core([program, "-c", "kill -SEGV $$"], host.folder / "core").read_bytes()
    with running(program, "-c", "echo; read", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as dying:
        dying.stdout.readline()
        program.unlink()
        with running(INQUEST, "collect", "--spool", host.spool, "--pid", dying.pid, stdin=subprocess.PIPE) as collector:
            collector.stdin.write(core)
            dying.kill()
            dying.wait()
            collector.stdin.close()
            assert collector.wait(100) == 0
    assert "kill_builtin" in names(crashing_frames(imported(host, db)[0]))


@pytest.mark.parametrize("swap", ["file link", "folder link", "pipe"])
def test_no_link_on_a_recorded_path_is_followed(host, db, swap):
    folder = host.folder / "bin"
    folder.mkdir()
    program = shutil.copy(host.program, folder / "ledger")
    core = host.crash(program)
    program.unlink()
    if swap == "folder link":
        folder.rmdir()
        folder.symlink_to(host.program.parent)
    elif swap == "file link":
        program.symlink_to(host.program)
    else:
        os.mkfifo(program)
    assert "was not found" in host.collect(core=core)["warnings"][0]
    assert "was not found" not in str(host.collect("--symbols", host.program.parent, core=core)["warnings"])


@as_root
def test_the_parser_has_no_privileges_and_the_spool_stays_its_owners(host, db):
    host.spool.mkdir()
    os.chown(host.spool, 4321, 4321)
    core = host.crash().read_bytes()
    with running(INQUEST, "collect", "--spool", host.spool, stdin=subprocess.PIPE) as collector:
        collector.stdin.write(core[:-1])
        collector.stdin.flush()
        parser = Path("/proc") / run("pgrep", "-P", collector.pid).strip()
        status = dict(line.split(":\t") for line in (parser / "status").read_text().splitlines())
        assert set(status["Uid"].split()) == {str(pwd.getpwnam("nobody").pw_uid)} and not status["Groups"].strip()
        assert (int(status["CapPrm"], 16), status["NoNewPrivs"]) == (0, "1")
        with contextlib.suppress(PermissionError):
            held = [os.readlink(link) for link in (parser / "fd").iterdir()]
            assert [path for path in held if str(host.spool) in path] == [f"{host.spool}/cores/.draft0"]
        collector.communicate(core[-1:], timeout=100)
    assert {(path.stat().st_uid, path.stat().st_mode & 0o77) for path in host.spool.rglob("*")} == {(4321, 0)}
    with serving(db) as server:
        assert host.flush(server.url)["sent"] == 1


def test_a_spool_that_others_could_steer_is_refused(host):
    host.spool.mkdir()
    (host.spool / "outbox").symlink_to(host.folder)
    assert "outbox" in host.collect(status=2)["error"]
    host.spool.chmod(0o777)
    assert "anyone may write" in host.collect(status=2)["error"]


@pytest.mark.parametrize("flags", [["--no-memory"], ["--dump-mode", 2]])
def test_private_memory_stays_on_no_disk(host, db, flags):
    assert host.collect(*flags)["crashes"][0]["core"] is None
    assert imported(host, db)[0]["mechanism"] == "null-dereference"
    assert "without memory" in inquest_json("rediagnose", *db)["warnings"][0]


def test_what_is_no_core_is_refused_unless_the_kernel_vouches_for_a_crash(host, db):
    assert "not a core dump" in host.run(input=b"hello", status=2)["error"]
    assert host.files("outbox") == []
    with running("sleep", 100) as dying, running("sleep", 100, stdout=subprocess.PIPE) as stalled:
        assert not host.run("--pid", dying.pid, "--timeout", 1, stdin=stalled.stdout)["crashes"][0]["analysed"]
    (case,) = imported(host, db)
    assert case["site"] == "(not analysed: sleep)" and "limit of 1 seconds" in case["summary"]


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


def test_with_no_room_for_a_copy_one_pass_is_enough(host, crash):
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
