"""Hangs within one native process, and busy programs that look like them."""

import signal

import pytest

from tests.support import PATIENCE, inquest, inquest_json, names, run
from tests.support.hanging import SAMPLED, settled, started, verdict

BUILDS = {"gcc": ("g++", "-O2"), "unoptimised": ("g++", "-O0"), "clang": ("clang++-19", "-O2")}
HANGS = {
    "guard": ["deadlock mutex static-guard"],
    "once": ["deadlock mutex once"],
    "stdio": ["deadlock mutex stdio"],
    "inheritance": ["deadlock mutex mutex"],
    "upgrade": ["deadlock rwlock"],
    "handler": ["deadlock malloc"],
    "spin": ["stall spin-lock spin-lock"],
    "semaphore": ["stall ownerless-lock ownerless-lock"],
    "openmp": ["stall ownerless-lock ownerless-lock"],
    "abseil": ["stall ownerless-lock ownerless-lock"],
    "tbb": ["stall ownerless-lock ownerless-lock"],
    "timed": ["stall mutex mutex"],
}


@pytest.fixture(scope="module")
def build(programs):
    def make(name="gcc"):
        compiler, level = BUILDS[name]
        libraries = run("pkg-config", "--libs", "absl_synchronization").split()
        return programs.build("hangs/in_process.cpp", level, "-lgomp", "-ltbb", *libraries, compiler=compiler)

    return make


@pytest.mark.parametrize("name", BUILDS)
@pytest.mark.parametrize("mode", HANGS)
def test_the_cause_is_named(build, tmp_path, mode, name):
    # There the mutex's address is a call's result, which nothing keeps once the kernel has refused it.
    is_lost = (mode, name) == ("inheritance", "unoptimised")
    with started(tmp_path, build(name), mode) as job:
        result = settled(job, ["stall mutex mutex"] if is_lost else HANGS[mode])
    stalled = [wait for stall in result["stalls"] for wait in stall["waits"]]
    assert not [wait for wait in stalled if wait["owner"] and wait["kind"] != "mutex"]


@pytest.mark.parametrize("mode", ["guard", "stdio", "abseil"])
def test_a_core_gives_the_same_cause(build, kernel_cores, tmp_path, mode):
    with started(tmp_path, "sh", "-c", 'ulimit -c unlimited; exec "$@"', "sh", build(), mode) as job:
        settled(job, HANGS[mode])
        # SIGQUIT would be ignored if a shell had started the tests in the background.
        job.process.send_signal(signal.SIGSYS)
        job.process.wait(PATIENCE)
    assert verdict(inquest_json("stacks", next(tmp_path.glob("core*")))) == HANGS[mode]


def test_a_thread_that_sleeps_with_a_lock_is_the_culprit(build, tmp_path):
    with started(tmp_path, build(), "asleep-with-lock") as job:
        result = job.once(lambda result: result["culprits"] and result["stalls"])
        assert [culprit["thread"] for culprit in result["culprits"]] == [job.process.pid]
        assert "add_entry" in result["victims"][0]["site"]
        assert "it holds mutex catalogue" in " ".join(
            inquest("stacks", *job.flags, "--fail-on", "culprit", status=3).stdout.split())


def test_a_busy_holder_is_blamed_only_when_samples_show_that_its_waiter_is_stuck(build, tmp_path):
    with started(tmp_path, build(), "busy-with-lock") as job:
        settled(job, ["culprit rebuild_index"], *SAMPLED)
        assert verdict(job.stacks("--fail-on", "deadlock,culprit")) == []


def test_nothing_is_claimed_while_a_thread_could_release_the_lock(build, tmp_path):
    with started(tmp_path, build(), "not-all-blocked") as job:
        result = job.once(lambda result: len(result["locks"]) == 2, *SAMPLED)
    assert verdict(result) == []
    locks = [(lock["target"].split(" shards")[0], lock["owner"]) for lock in result["locks"]]
    assert locks == [("Abseil mutex", None)] * 2


@pytest.mark.parametrize("mode", ["healthy-mutex", "healthy-spin", "healthy-semaphores", "healthy-leader",
                                  "healthy-follower"])
def test_a_healthy_program_has_no_cause(build, tmp_path, mode):
    with started(tmp_path, build(), mode) as job:
        job.once(lambda result: result["threads"] == 2)
        assert [verdict(job.stacks(*flags)) for flags in [SAMPLED] + [[]] * 10] == [[]] * 11


def test_stacks_of_any_size(build, tmp_path):
    with started(tmp_path, build(), "large-stack") as job:
        result = job.once(lambda result: result["summary"] == "2 threads asleep")
    assert [stack["incomplete"] for stack in result["stacks"]] == [None, None]
    outermost = {names(stack["frames"])[-1] for stack in result["stacks"]}
    assert outermost <= {"_start", "clone3", "__clone3", "__GI___clone3"}


def test_watching(build, tmp_path):
    watch = ["--watch", "--interval", "200ms", "--fail-on", "hang"]
    with started(tmp_path, "sh", "-c", f"sleep 1; {build()} stdio; :") as job:
        assert verdict(job.stacks(*watch, "--save", tmp_path / "saved", status=3)) == HANGS["stdio"]
    assert verdict(inquest_json("stacks", tmp_path / "saved")) == HANGS["stdio"]
    with started(tmp_path, "sh", "-c", "sleep 1; sleep 0.5") as job:
        assert inquest("stacks", *job.flags, *watch).stdout == "The processes ended without hanging.\n"


@pytest.mark.parametrize("flags, cause", [
    (["--children", "-"], "--children needs --pid"),
    (["--watch", "-"], "--watch takes --pid"),
    (["--pid", "1", "--watch", "--samples", "1"], "two --samples"),
    (["--pid", "1", "--fail-on", "crash"], "--fail-on takes"),
    (["--pid", "2147483647", "--watch"], "no such process"),
])
def test_wrong_flags(flags, cause):
    assert cause in inquest("stacks", *flags, status=2).stderr
