"""The hangs of the table in docs/stacks.md. Their programs are kept outside the project."""

import os
import signal
import sys

import pytest

from tests.support import PEERS, ROOT, run
from tests.support.hanging import LAUNCHERS, SAMPLED, settled, started, torch_launcher, verdict

CASES = ROOT.parent / "shared" / "cases" / "hangs"
pytestmark = [pytest.mark.skipif(not CASES.is_dir(), reason="the hangs in ../shared are not here"),
              pytest.mark.xdist_group("polling")]


def by_mode(table):
    return [(mode, causes.split(", ") if causes else []) for modes, causes in table.items() for mode in modes.split()]


NATIVE = by_mode({
    "mutex recursive pi pshared": "deadlock mutex mutex",
    "shared_ww": "deadlock rwlock rwlock",
    "shared_upgrade": "deadlock rwlock",
    "guard": "deadlock mutex static-guard",
    "guard_rec": "deadlock static-guard",
    "once": "deadlock mutex once",
    "stdio": "deadlock mutex stdio",
    "dlopen": "deadlock loader mutex",
    "future": "deadlock join mutex",
    "sigmalloc": "deadlock malloc",
    "siglocaltime": "deadlock libc-lock",
    "flock": "deadlock file-lock file-lock",
    "socket": "deadlock socket socket",
    "absl omp_lock sem tbb": "stall ownerless-lock ownerless-lock",
    "omp_critical": "stall barrier ownerless-lock ownerless-lock",
    "spin tbb_spin": "stall spin-lock spin-lock",
    "retry": "stall mutex mutex",
    "shared_rw": "stall mutex rwlock",
    "lostwake": "stall condition",
    "forkheld": "stall mutex",
    "omp_fork": "stall barrier",
    "future_promise tbb_task": "culprit main, stall future mutex",
    "cv_holding": "culprit main, stall condition mutex",
    "omp_barrier": "culprit main::main._omp_fn.1, stall" + " barrier" * 7 + " pipe",
    "dstate": "culprit main::{lambda()#14}::operator()",
})
RANKS = by_mode({
    "mismatch comm tag loop halo gather died diedchain stopped": "culprit 2",
    "ring": "deadlock" + " send" * 6,
    "pair": "deadlock send send",
    "flock": "deadlock collective file-lock",
    "hybrid": "deadlock mutex",
    "split healthy": "",
})
PYTHON = by_mode({"lock": "stall ownerless-lock ownerless-lock", "gil": "deadlock gil mutex",
                  "fork": "stall ownerless-lock", "pipe": "deadlock child pipe", "aio": ""})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hangs")
    run("g++", "-std=c++20", "-O2", "-g", "-fopenmp", "-rdynamic", CASES / "native.cpp", "-o", "native", "-ltbb",
        *run("pkg-config", "--libs", "absl_synchronization").split(), cwd=folder)
    run("gcc", "-g", "-shared", "-fPIC", CASES / "plugin.c", "-o", "plugin.so", cwd=folder)
    run("mpicc.mpich", "-O2", "-g", CASES / "mpi.c", "-o", "mpi", cwd=folder)
    return folder


@pytest.mark.parametrize("mode, causes", NATIVE, ids=[mode for mode, _ in NATIVE])
def test_native(built, mode, causes):
    with started(built, built / "native", mode) as job:
        settled(job, causes)


@pytest.mark.parametrize("mode, causes", RANKS, ids=[mode for mode, _ in RANKS])
def test_mpi(built, tmp_path, mode, causes):
    with started(tmp_path, *LAUNCHERS["mpich"], 6, built / "mpi", mode) as job:
        job.once(lambda _: len([path for path in tmp_path.glob("rank*.pid") if path.read_text()]) == 6)
        if mode == "stopped":
            os.kill(int((tmp_path / "rank2.pid").read_text()), signal.SIGSTOP)
        assert settled(job, causes) if causes else verdict(job.stacks(*SAMPLED)) == []


@pytest.mark.parametrize("mode, causes", PYTHON, ids=[mode for mode, _ in PYTHON])
def test_python(tmp_path, mode, causes):
    with started(tmp_path, sys.executable, CASES / "hang.py", mode) as job:
        settled(job, causes, *SAMPLED)


@pytest.mark.parametrize("mode, rank", [("pyrecv", 2), ("pyextra", 0), ("pyobj", 2)])
def test_mpi4py(tmp_path, mode, rank):
    with started(tmp_path, *LAUNCHERS["openmpi"], 6, sys.executable, CASES / "mpi_py.py", mode) as job:
        settled(job, [f"culprit {rank}"])


@pytest.mark.skipif(not (PEERS / "pytorch").exists(), reason="PyTorch is not installed; run scripts/setup-peers")
@pytest.mark.parametrize("mode", ["loader", "barrier", "group"])
def test_pytorch(tmp_path, mode):
    with started(tmp_path, *torch_launcher(4, PEERS / "pytorch" / "bin" / "python", CASES / "ddp.py", mode)) as job:
        job.once(lambda _: len(list(tmp_path.glob("rank*.pid"))) == 4)
        settled(job, ["culprit 2"])
