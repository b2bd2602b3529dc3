"""`stacks` on real processes: live, as cores, and through gdb's and eu-stack's logs."""

import signal
import subprocess
import time

import pytest

from tests.support.parking import dump, parked, states, wait_until
from tests.support import INQUEST, gdb, inquest, inquest_json, names, run


@pytest.fixture
def park(programs, tmp_path):
    return lambda *arguments: parked(programs.build("parked.cpp"), tmp_path / "cwd", *arguments)


def counts(*arguments, **options):
    result = inquest_json("stacks", *arguments, **options)
    assert sum(len(stack["threads"]) for stack in result["stacks"]) == result["threads"]
    return result["threads"], result["unique"]


def gdb_log(process, path, command="thread apply all bt"):
    path.write_text(gdb("-p", process.pid, "-ex", command))
    return path


def test_2220_threads_are_27_stacks_from_every_kind_of_input(kernel_cores, park, tmp_path):
    with park("chains", 2220) as process:
        assert counts("--pid", process.pid) == (2220, 27)
        assert counts(gdb_log(process, tmp_path / "gdb.log")) == (2220, 27)
        assert counts("-", input=run("eu-stack", "-p", process.pid).encode()) == (2220, 27)
        inquest("stacks", "--pid", process.pid, "--save", tmp_path / "saved")
        core = dump(process)
    assert counts(core) == (2220, 27)
    assert counts(core, tmp_path / "saved") == (4440, 27)
    run("zstd", "--rm", core, "-o", tmp_path / "core.zst")
    assert counts(tmp_path / "core.zst") == (2220, 27)


def test_25_hosts_with_different_load_addresses_fold_together(park, tmp_path):
    (tmp_path / "logs").mkdir()
    for host in range(1, 26):
        with park("chains", 2220) as process:
            gdb_log(process, tmp_path / "logs" / f"node{host:02}.log")
    first_frames = {next(line for line in log.open() if line.startswith("#1")) for log in tmp_path.glob("logs/*")}
    assert len(first_frames) > 1
    assert counts(tmp_path / "logs") == (55_500, 27)
    assert "node[01-25].log" in inquest("stacks", tmp_path / "logs").stdout
    assert counts("-", input=b"".join(log.read_bytes() for log in tmp_path.glob("logs/*"))) == (55_500, 27)


def test_call_sites_differ_by_address_but_not_by_function(park, tmp_path):
    with park("call-sites") as process:
        for source in (["--pid", process.pid], [gdb_log(process, tmp_path / "log")]):
            assert counts(*source, "--function", "two_call_sites") == (2, 2)
            assert counts(*source, "--function", "two_call_sites", "--by", "function") == (2, 1)
            assert counts(*source, "--exclude", "two_*") == (1, 1)
            assert counts(*source, "--depth", 2) == (3, 1)


def test_names_stay_whole_and_arguments_stay_out(park, tmp_path):
    with park("names") as process:
        logs = [gdb_log(process, tmp_path / "bt"), gdb_log(process, tmp_path / "full", "thread apply all bt full")]
        (tmp_path / "narrow").write_text(gdb("-p", process.pid, "-ex", "set width 50", "-ex", "thread apply all bt"))
        (tmp_path / "eu").write_text(run("eu-stack", "-i", "-s", "-m", "-p", process.pid))
        for source in [["--pid", process.pid], *([log] for log in [*logs, tmp_path / "narrow", tmp_path / "eu"])]:
            result = inquest_json("stacks", *source)
            assert (result["threads"], result["unique"], result["warnings"]) == (5, 4, [])
            functions = [frame["function"] or "" for stack in result["stacks"] for frame in stack["frames"]]
            assert any("chain<7, std::pair<int, long> >" in function for function in functions)
            assert any("avoid_constraint" in function for function in functions)
            assert not any("noon" in function or "=" in function for function in functions)


def test_three_mutex_cycle_among_2000_threads(kernel_cores, park, tmp_path):
    with park("deadlock", 1993) as process:
        results = [inquest_json("stacks", "--pid", process.pid)]
        from_log = inquest_json("stacks", gdb_log(process, tmp_path / "log"))
        gdb("-p", process.pid, "-ex", f"gcore {tmp_path}/gcore")
        cores = [tmp_path / "gcore", dump(process)]
    for result in results + [inquest_json("stacks", core) for core in cores]:
        [deadlock] = result["deadlocks"]
        assert result["threads"] == 2000
        assert sorted(deadlock["threads"]) == sorted(process.ids) and len(deadlock["queued"]) == 4
        assert {wait["name"] for wait in deadlock["waits"]} == {"accounts", "accounts+0x28", "accounts+0x50"}
        assert all(wait["site"].startswith("transfer (parked.cpp:") for wait in deadlock["waits"])
    assert from_log["deadlocks"] == []
    assert [(len(lock["waiters"]), lock["owner"]) for lock in from_log["locks"]] == [(5, None), (1, None), (1, None)]
    for core in cores:
        case = inquest_json("show", core)
        assert (case["mechanism"], case["site"]) == ("deadlock", "transfer")


def test_cycle_is_found_with_no_binary_at_all(kernel_cores, programs, tmp_path):
    program = tmp_path / "static"
    program.write_bytes(programs.build("parked.cpp", "-static").read_bytes())
    program.chmod(0o755)
    with parked(program, tmp_path / "cwd", "deadlock-with-handler") as process:
        core = dump(process)
    program.unlink()
    assert sorted(inquest_json("stacks", core)["deadlocks"][0]["threads"]) == sorted(process.ids)


def test_cycle_through_a_rwlock_and_a_join(park):
    with park("mixed-cycle") as process:
        [deadlock] = inquest_json("stacks", "--pid", process.pid)["deadlocks"]
    assert {(wait["thread"], wait["kind"]) for wait in deadlock["waits"]} == set(
        zip(process.ids, ["mutex", "join", "rwlock"])
    )


@pytest.mark.parametrize(
    "mode, holder, waiters", [("contended", "thread", 4), ("orphan", "exited", 4), ("read-held", "readers", 2)]
)
def test_waiting_is_not_a_deadlock(kernel_cores, park, mode, holder, waiters):
    with park(mode) as process:
        result = inquest_json("stacks", "--pid", process.pid)
        assert inquest_json("show", dump(process))["mechanism"] == "external-signal"
    [lock] = result["locks"]
    assert result["deadlocks"] == []
    assert (lock["holder"], lock["owner"], len(lock["waiters"])) == (holder, process.ids[0] or None, waiters)


def test_cycle_in_another_pid_namespace(programs):
    if subprocess.run(["unshare", "--pid", "--mount", "--fork", "true"], capture_output=True).returncode != 0:
        pytest.skip("this user may not make a pid namespace")
    command = ["unshare", "--pid", "--mount", "--kill-child", programs.build("parked.cpp"), "deadlock"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as outer:
        try:
            outer.stdout.readline()
            pid = int(run("pgrep", "-P", outer.pid))
            wait_until(lambda: set(states(pid)) == {"S"})
            [deadlock] = inquest_json("stacks", "--pid", pid)["deadlocks"]
        finally:
            outer.kill()
    assert len(deadlock["threads"]) == 3 and min(deadlock["threads"]) > pid


def test_mpi_rank_in_a_wrong_receive_is_named(programs, tmp_path):
    program = programs.build("mpi_hang.cpp", compiler="mpicxx.mpich")
    with subprocess.Popen(
        ["mpirun.mpich", "-launcher", "fork", "-hosts", "127.0.0.1", "-np", "5", program],
        stdout=subprocess.PIPE,
        text=True,
    ) as job:
        try:
            pids = dict(job.stdout.readline().split() for _ in range(5))
            wait_until(
                lambda: inquest_json("stacks", "--pid", " ".join(pids.values()), "--function", "MPI_")["threads"] == 5
            )
            live = inquest_json("stacks", "--pid", " ".join(pids.values()))
            for rank, pid in pids.items():
                (tmp_path / f"rank{rank}.log").write_text(gdb("-p", pid, "-ex", "thread apply all bt"))
        finally:
            job.terminate()
    [outlier] = live["outliers"]
    assert outlier["source"] == f"pid {pids['2']}"
    assert outlier["reason"].startswith("4 ranks wait in MPI_Barrier; rank 2 ") and "MPI_Recv" in outlier["reason"]
    assert [o["source"] for o in inquest_json("stacks", tmp_path)["outliers"]] == [str(tmp_path / "rank2.log")]


def test_process_runs_on_when_inquest_is_killed(park):
    with park("chains", 2220) as process:
        for delay in range(0, 120, 8):
            with subprocess.Popen([INQUEST, "stacks", "--pid", str(process.pid)], stdout=subprocess.DEVNULL) as tracer:
                time.sleep(delay / 1000)
                tracer.kill()
            wait_until(lambda: set(states(process.pid)) == {"S"})
        assert process.poll() is None


def test_a_stopped_process_stays_stopped(park):
    with park("chains", 3) as process:
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: set(states(process.pid)) == {"T"})
        assert counts("--pid", process.pid) == (3, 3)
        wait_until(lambda: set(states(process.pid)) == {"T"})


def test_uninterruptible_sleep_does_not_hang_it(park):
    with park("uninterruptible") as process:
        result = inquest_json("stacks", "--pid", process.pid, "--samples", 2, "--interval", "10ms")
    assert result["threads"] == 2 and "uninterruptible" in result["warnings"][0]
    assert any("vfork" in name for stack in result["stacks"] for name in names(stack["frames"]) if name)


def test_samples_tell_stuck_from_moving(park):
    with park("heartbeat") as process:
        result = inquest_json("stacks", "--pid", process.pid, "--samples", 3, "--interval", 0.3)
    stuck = {thread["id"]: thread["stuck"] for stack in result["stacks"] for thread in stack["threads"]}
    assert stuck[process.pid] and sorted(stuck.values()) == [False, True, True]


def test_refusal_says_how_to_get_permission(park):
    with park("chains", 1) as process:
        hidden = ["setpriv", "--reuid=65534", "--clear-groups", "/proc/self/fd/0", "stacks", "--pid", str(process.pid)]
        with open(INQUEST, "rb") as program:
            refused = subprocess.run(hidden, stdin=program, capture_output=True, text=True)
    if refused.stderr.startswith("setpriv"):
        pytest.skip("only root can run inquest as another user")
    assert refused.returncode == 2 and "CAP_SYS_PTRACE" in refused.stderr
