"""Real jobs of MPICH, Open MPI, mpi4py and PyTorch, on loopback."""

import os
import re
import signal
import sys

import pytest

from tests.support import PEERS, inquest, inquest_json, run
from tests.support.hanging import HANGS, LAUNCHERS, SAMPLED, settled, started, torch_launcher, verdict

SIZE = 4
pytestmark = pytest.mark.xdist_group("polling")


@pytest.fixture(params=LAUNCHERS)
def library(request):
    return request.param


@pytest.fixture
def job_of(library, programs, tmp_path):
    def start(mode):
        program = programs.build("hangs/ranks.cpp", compiler=f"mpicxx.{library}")
        return started(tmp_path, *LAUNCHERS[library], SIZE, program, mode)

    return start


def ready(job, folder):
    return job.once(lambda _: len(list(folder.glob("ready*"))) == SIZE)


def blamed(job, summary):
    return job.once(lambda result: result["summary"] == summary and result["culprits"])


def pid_of(result, rank):
    return next(int(source["source"].split()[1]) for source in result["sources"] if source["rank"] == rank)


@pytest.mark.parametrize("mode, words", [
    ("receive", "fetch_mesh .* tag 17 from rank 3 in MPI_Recv, but that rank has gone on to MPI_Allreduce"),
    ("communicator", "MPI_Allreduce on output, called from agree"),
    ("loop", "is running, in relax"),
    ("exit", "rank 1 is missing"),
])
def test_the_culprit_is_named_and_the_rest_are_victims(job_of, tmp_path, mode, words):
    with job_of(mode) as job:
        ready(job, tmp_path)
        result = settled(job, ["culprit 1"], *SAMPLED)
    assert re.search(words, result["culprits"][0]["reason"])
    assert [victim["rank"] for victim in result["victims"]] == [0, 2, 3]
    assert sorted(source["rank"] for source in result["sources"]) == ([0, 2, 3] if mode == "exit" else [0, 1, 2, 3])
    assert (result["ranks"]["expected"], result["ranks"]["missing"]) == (SIZE, [1] if mode == "exit" else [])
    assert all(source["no_progress"] for source in result["sources"])
    assert [len(stack["threads"]) for stack in result["stacks"] if stack["mpi_call"]][0] == 3


@pytest.mark.parametrize("mode, cause, ranks", [("ring", "deadlock send send send send", [0, 1, 2, 3]),
                                                ("lock", "deadlock collective file-lock", [1, 3])])
def test_a_cycle_of_ranks_live_and_saved_on_several_hosts(job_of, tmp_path, mode, cause, ranks):
    with job_of(mode) as job:
        result = settled(job, [cause])
        for rank in range(SIZE):
            saved = inquest("stacks", "--pid", pid_of(result, rank), "--save").stdout
            (tmp_path / f"saved{rank}").write_text(re.sub('"host": ?"[^"]*"', f'"host":"n{rank % 2}"', saved))
    again = inquest_json("stacks", *tmp_path.glob("saved*"))
    assert (result["deadlocks"][0]["ranks"], again["deadlocks"][0]["ranks"]) == (ranks, ranks)
    assert (verdict(again), again["summary"]) == ([cause], result["summary"])


def test_two_halves_get_the_summary_and_no_blame(job_of, tmp_path):
    summary = "2 ranks in MPI_Allreduce, 2 in MPI_Barrier"
    with job_of("halves") as job:
        ready(job, tmp_path)
        result = job.stacks("--watch", "--interval", "300ms", "--fail-on", "hang", status=3)
    assert (result["summary"], verdict(result), result["outliers"]) == (summary, [], [])


@pytest.mark.parametrize("mode", ["healthy", "slow"])
def test_a_job_that_moves_has_no_culprit_until_a_rank_is_stopped(job_of, tmp_path, mode):
    with job_of(mode) as job:
        ready(job, tmp_path)
        result = job.stacks(*SAMPLED)
        if "Ranks are returning" not in inquest("stacks", *job.flags, *SAMPLED).stdout:
            pytest.skip("this machine permits no breakpoint events, so a return from MPI cannot be seen")
        assert (verdict(result), result["outliers"], job.stacks()["deadlocks"]) == ([], [], [])
        os.kill(pid_of(result, 2), signal.SIGSTOP)
        assert settled(job, ["culprit 2"], *SAMPLED)["ranks"]["stopped"] == [2]


def test_a_rank_that_was_only_left_out_is_not_blamed(job_of, tmp_path):
    with job_of("loop") as job:
        result = settled(job, ["culprit 1"])
        others = inquest_json("stacks", "--pid", " ".join(str(pid_of(result, rank)) for rank in (0, 2, 3)))
    assert (others["ranks"]["missing"], verdict(others)) == ([1], [])


def test_fortran(library, tmp_path):
    run(f"mpif90.{library}", "-O1", "-fno-inline", "-g", HANGS / "ranks.f90", "-o", "model", cwd=tmp_path)
    with started(tmp_path, *LAUNCHERS[library], SIZE, tmp_path / "model") as job:
        result = blamed(job, "3 ranks in MPI_Barrier, 1 in MPI_Recv")
    [culprit] = result["culprits"]
    assert culprit["site"] == "ocean::read_forcing (ranks.f90:7)" and "tag 17 from rank 3" in culprit["reason"]


def test_mpi4py(tmp_path):
    with started(tmp_path, *LAUNCHERS["openmpi"], SIZE, sys.executable, HANGS / "ranks.py", "mpi4py") as job:
        result = blamed(job, "3 ranks in MPI_Bcast, 1 in MPI_Recv")
    assert [(one["rank"], one["site"]) for one in result["culprits"]] == [(1, "read_settings (ranks.py:11)")]


@pytest.mark.skipif(not (PEERS / "pytorch").exists(), reason="PyTorch is not installed; run scripts/setup-peers")
def test_pytorch(tmp_path):
    python = PEERS / "pytorch" / "bin" / "python"
    with started(tmp_path, *torch_launcher(SIZE, python, HANGS / "ranks.py", "torch")) as job:
        result = blamed(job, "3 ranks in torch.distributed.all_reduce, 1 in torch.distributed.broadcast")
    assert [(one["rank"], one["site"]) for one in result["culprits"]] == [(1, "read_settings (ranks.py:23)")]
    assert len(result["warnings"]) == len({warning.split(": ", 1)[1] for warning in result["warnings"]})


def test_a_wait_for_the_gpu_is_known_by_its_frames():
    def rank(number, function):
        return f"### Rank {number}\n#0  0x00007f0000001000 in {function} () from /lib/x.so\n#1  0x401000 in main ()\n"

    log = "".join(rank(number, "cudaStreamSynchronize" if number != 1 else "decode_image") for number in range(SIZE))
    result = inquest_json("stacks", "-", input=log.encode())
    assert result["summary"] == "3 ranks in cudaStreamSynchronize, 1 outside any collective"
    assert verdict(result) == ["culprit 1"]
