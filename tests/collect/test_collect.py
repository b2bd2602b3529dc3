"""The collector on one host: its settings, what it learns, and what it may touch."""

import contextlib
import os
import platform
import pwd
import shutil
import subprocess
from pathlib import Path

import pytest

from demo.cores import collect_core
from tests.support.collecting import host_fixture, imported, running  # noqa: F401
from tests.support.serving import serving
from tests.support import INQUEST, ROOT, crashing_frames, inquest, inquest_json, names, run
from tests.support.wrappers import CRASH_TIME

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root has privileges to give up")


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


@pytest.mark.parametrize(
    "flags", [["--no-memory"], ["--keep-cores", 0], ["--label", "a=b"], ["--config", ROOT / "packaging/collect.conf"]]
)
def test_no_flag_is_silently_left_out_of_the_printed_line(flags):
    assert "no room for" in inquest("collect", "--spool", "/s", *flags, "--print-core-pattern", status=2).stderr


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
def test_the_sandbox_has_no_privileges_and_the_spool_stays_its_owners(host, db):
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
            assert [path for path in held if str(host.spool) in path] == [
                f"{host.spool}/cores/.draft0", f"{host.spool}/cache"]
        collector.communicate(core[-1:], timeout=100)
    owned = [path for path in host.spool.rglob("*") if not path.is_relative_to(host.spool / "cache")]
    assert {(path.stat().st_uid, path.stat().st_mode & 0o77) for path in owned} == {(4321, 0)}
    cache = (host.spool / "cache").stat()
    assert (cache.st_uid, cache.st_mode & 0o77) == (pwd.getpwnam("nobody").pw_uid, 0)
    with serving(db) as server:
        assert host.flush(server.url)["sent"] == 1


def test_a_spool_that_others_could_redirect_is_refused(host):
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


def test_what_is_not_a_core_is_refused_unless_the_kernel_reports_a_crash(host, db):
    assert "not a core dump" in host.run(input=b"hello", status=2)["error"]
    assert host.files("outbox") == []
    with running("sleep", 100) as dying, running("sleep", 100, stdout=subprocess.PIPE) as stalled:
        assert not host.run("--pid", dying.pid, "--timeout", 1, stdin=stalled.stdout)["crashes"][0]["analysed"]
    (case,) = imported(host, db)
    assert case["site"] == "(not analysed: sleep)" and "limit of 1 seconds" in case["summary"]


def test_a_symbols_folder_that_is_missing_does_not_lose_the_kernels_crash(host):
    flags = ["--symbols", host.folder / "unmounted"]
    assert "no such folder" in host.run(*flags, "--print-core-pattern", status=2)["error"]
    with running("sleep", 1000) as dying:
        result = host.collect(*flags, "--pid", dying.pid)
    assert result["crashes"][0]["mechanism"] == "null-dereference" and "unmounted" in str(result["warnings"])


def test_a_core_that_cannot_be_kept_does_not_lose_the_case(host):
    host.spool.mkdir()
    (host.spool / "cores").touch()
    assert "the core was not kept" in host.collect()["warnings"][0]
    assert [case["mechanism"] for case in host.spooled()] == ["null-dereference"]
