"""Bare addresses get names only from the build that ran."""

import re
import shutil
import subprocess

import pytest

from demo.fleet import SOURCE, build_service
from tests.support import PATIENCE, crashing_frames, inquest, inquest_json, names, run


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    build_service(folder, "old")
    return folder / "old" / "service"


def trace_of(program, bug):
    return subprocess.run(["sh", "-c", 'ulimit -c 0; exec "$@"', "sh", program, bug, "0", "trace"],
                          capture_output=True, timeout=PATIENCE).stderr


@pytest.mark.parametrize("bug, mechanism, site", [
    ("null-parent", "wild-pointer", "Document::parent_version"),
    ("over-quota", "assertion", "Quota::charge"),
    ("bad-query", "uncaught-exception", "Planner::reject"),
])
def test_a_trace_without_names(service, bug, mechanism, site):
    shown = inquest_json("show", "-", input=trace_of(service, bug))
    assert (shown["mechanism"], shown["site"]) == (mechanism, site)
    assert "main" in names(crashing_frames(shown))


@pytest.mark.parametrize("bug", ["null-callback", "long-header", "bad-cpu"])
def test_a_damaged_stack_is_marked_and_blames_no_function(service, bug):
    shown = inquest_json("show", "-", input=trace_of(service, bug))
    assert (shown["mechanism"], shown["confidence"], shown["site"]) == ("wild-jump", "low", None)
    assert shown["measurements"]["stack_damaged"] == 1


def test_another_build_at_the_same_path_gives_no_names(service, tmp_path):
    program = shutil.copy(service, tmp_path)
    trace = trace_of(program, "null-parent")
    run("g++", "-std=c++20", "-O1", "-g", "-pthread", SOURCE, "-o", program)
    shown = inquest_json("show", "-", input=trace)
    assert re.fullmatch(r"service\+0x\w+", shown["site"])
    assert any("is not the build that ran" in warning for warning in shown["warnings"])
    assert inquest_json("show", "-", "--exe", service, input=trace)["site"] == "Document::parent_version"


@pytest.mark.parametrize("name", ["service", "renamed"])
def test_the_kernel_s_bytes_are_searched_for(service, name):
    start = int(re.search(r"(?m)^(\w+) . Document::parent_version", run("nm", "-C", service))[1], 16)
    # The function loads `parent`, in four bytes, and then reads through it.
    code = [f"{byte:02x}" for byte in service.read_bytes()[start + 4 - 42:start + 4 + 22]]
    code[42] = f"<{code[42]}>"
    log = (f"[ 81.4] {name}[2982]: segfault at 8 ip {0x555fe1be0000 + start + 4:016x} sp 00007ffe35c93ef0 error 4 "
           f"in {name}[555fe1be2000+2000]\n[ 81.4] Code: {' '.join(code)}\n").encode()
    shown = inquest_json("show", "-", "--symbols", service.parent, input=log)
    assert (shown["mechanism"], shown["confidence"]) == ("null-dereference", "high")
    assert shown["site"] == "Document::parent_version" and crashing_frames(shown)[0]["line"]
    assert "+0x" in inquest_json("show", "-", input=log)["site"]


def test_an_out_of_memory_kill():
    line = (b"Mar  1 10:00:00 n1 kernel: Out of memory: Killed process 2211 (node) total-vm:4123456kB, "
            b"anon-rss:3012345kB, file-rss:0kB, shmem-rss:0kB, UID:1000 pgtables:6000kB oom_score_adj:0\n")
    shown = inquest_json("show", "-", input=line)
    assert (shown["mechanism"], shown["program"], shown["pid"]) == ("out-of-memory", "node", 2211)


def test_prose_and_handled_errors_are_no_crash(db, tmp_path):
    (tmp_path / "notes.log").write_text("""Fixed a segfault at startup, and an Assertion `x' that failed.
If the worker received signal SIGTERM it drains; do not panic: it restarts.
app.service: Main process exited, code=exited, status=1/FAILURE
app.service: Main process exited, code=killed, status=15/TERM
ERROR the request failed
Traceback (most recent call last):
  File "/srv/app.py", line 52, in handle
ValueError: bad port
http: panic serving 10.0.0.1:4711: runtime error: index out of range
""")
    assert inquest_json("ingest", "--logs", tmp_path / "notes.log", *db)["added"] == 0
    refusal = inquest("show", tmp_path / "notes.log", status=2).stderr
    assert "no crash was found" in refusal and "Valgrind" in refusal
