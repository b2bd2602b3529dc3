"""Hangs of Python's threads in each version, and hangs between processes."""

import sys

import pytest

from tests.support import PEERS, inquest, inquest_json
from tests.support.hanging import HANGS, SAMPLED, settled, started, verdict

PROGRAM = HANGS / "threads.py"


@pytest.fixture(params=["system", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14"])
def python(request):
    path = sys.executable if request.param == "system" else PEERS / f"python-{request.param}" / "bin" / "python"
    if request.param != "system" and not path.exists():
        pytest.skip(f"Python {request.param} is not installed; run scripts/setup-peers")
    return path


def threads_by_name(result):
    return {thread["name"]: thread for stack in result["stacks"] for thread in stack["threads"]}


@pytest.mark.parametrize("mode, cause", [("rlock", "deadlock python-rlock python-rlock"),
                                         ("lock", "stall ownerless-lock ownerless-lock")])
def test_python_s_locks_and_names(python, tmp_path, mode, cause):
    with started(tmp_path, python, PROGRAM, mode) as job:
        result = settled(job, [cause])
        saved = inquest("stacks", *job.flags, "--save").stdout
    threads = threads_by_name(result)
    assert set(threads) == {"MainThread", "clerk", "north", "süd"}
    [found] = result["deadlocks"] + result["stalls"]
    assert sorted(found["threads"]) == [threads["north"]["id"], threads["süd"]["id"]]
    assert {wait["site"].split(":")[0] for wait in found["waits"]} == {"run (threads.py"}
    assert [threads["clerk"]] in [stack["threads"] for stack in result["stacks"]]
    again = inquest_json("stacks", "-", input=saved.encode())
    assert (verdict(again), set(threads_by_name(again))) == ([cause], set(threads))


def test_the_holder_of_the_gil(python, tmp_path):
    with started(tmp_path, python, PROGRAM, "gil") as job:
        result = job.once(lambda result: result["stalls"])
    threads = threads_by_name(result)
    assert threads["MainThread"]["holds_gil"] and "holds_gil" not in threads["ticker"]
    assert (threads["ticker"]["waits_for"]["kind"], threads["ticker"]["waits_for"]["owner"]) == ("gil", job.process.pid)


@pytest.mark.parametrize("mode, cause, words", [
    ("flock", "deadlock file-lock file-lock", "the lock on /"),
    ("unix", "deadlock socket socket", "room in socket:["),
    ("tcp", "deadlock socket socket", "room in the socket to 127.0.0.1:"),
    ("pipe", "deadlock child pipe", "room in pipe:["),
    ("inherited", "stall mutex", "inherited across fork"),
])
def test_between_processes(tmp_path, mode, cause, words):
    with started(tmp_path, sys.executable, PROGRAM, mode) as job:
        result = settled(job, [cause])
        assert words in " ".join(inquest("stacks", *job.flags).stdout.split())
        for number, source in enumerate(result["sources"]):
            inquest("stacks", "--pid", source["source"].split()[1], "--save", tmp_path / f"saved{number}")
    assert verdict(inquest_json("stacks", *tmp_path.glob("saved*"))) == [cause]


@pytest.mark.parametrize("mode", ["healthy-exchange", "healthy-pipeline"])
def test_processes_that_wait_for_each_other_in_turn(tmp_path, mode):
    with started(tmp_path, sys.executable, PROGRAM, mode) as job:
        job.once(lambda result: len(result["sources"]) > 1)
        assert [verdict(job.stacks(*flags)) for flags in [SAMPLED] + [[]] * 5] == [[]] * 6
