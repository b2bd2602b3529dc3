"""A library that crashes or hangs, and output that cannot be written."""

import gzip
import os
import resource
import signal
import subprocess

import pytest

from tests.support import INQUEST, inquest, inquest_json, run
from tests.support.gdb_logs import IDLE, log_of

CAUSES = {"abort": "crashed inquest", "recursion": "crashed inquest", "loop": "more CPU time"}


def preloading(library, fault):
    seconds = 2 if fault == "loop" else 60
    planted = {"LD_PRELOAD": str(library), "FAULT": fault,
               "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":handle_segv=0"}
    return {"env": {**os.environ, **planted},
            "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_CPU, (seconds, 100))}


@pytest.fixture
def faulty(programs):
    """A program that libelf fails on, and the options that make it do so."""
    library = programs.build("faulty_library.cpp", "-shared", "-fPIC")
    program = programs.crasher("-Wl,-rpath,/faulty-build")
    return program, lambda fault: preloading(library, fault)


@pytest.mark.parametrize("fault", CAUSES)
def test_a_batch_loses_only_that_case(faulty, crash, db, tmp_path, fault):
    program, options = faulty
    crash("null_read", name="cores/1")
    bad = crash("null_read", name="cores/2", program=program)
    crash("null_write", name="cores/3")
    result = inquest_json("ingest", tmp_path / "cores", "--jobs", 1, *db, status=1, **options(fault))
    assert result["added"] == 2 and [failure["path"] for failure in result["failed"]] == [str(bad)]
    assert inquest_json("ingest", tmp_path / "cores", *db)["added"] == 1


@pytest.mark.parametrize("command, fault", [
    ("show", "abort"), ("show", "recursion"), ("show", "loop"), ("stacks", "recursion"), ("locate", "abort")])
def test_other_commands_name_the_input(faulty, crash, command, fault):
    program, options = faulty
    core = crash("null_read", name='a "core"', program=program)
    arguments = [command, core, *(["--in", program] if command == "locate" else [])]
    error = inquest_json(*arguments, status=2, **options(fault))["error"]
    assert error.startswith(f"{core}: ") and CAUSES[fault] in error


def test_locate_names_the_file_that_it_was_searching(faulty, programs):
    program, options = faulty
    finished = inquest("locate", "--bytes", "c3", "--in", programs.crasher(), program, status=2, **options("abort"))
    assert finished.stdout == "" and finished.stderr.startswith(f"inquest: {program}: ")


@pytest.fixture
def faulty_archives(programs, crash, tmp_path):
    """A folder with files that libarchive and zlib fail on, between good ones; and the options that make them fail."""
    library = programs.build("faulty_unpacker.cpp", "-shared", "-fPIC")
    program = programs.build("ledger.cpp", "-static")
    for name in "before", "after", "other":
        crash("", program=program, name=name)
    (tmp_path / "marked").write_text("faulty-content")
    folder = tmp_path / "inputs"
    folder.mkdir()
    run("tar", "-czf", folder / "1.tar.gz", "-C", tmp_path, "before", "marked", "after")
    (folder / "2.gz").write_bytes(gzip.compress(b"faulty-content"))
    run("tar", "-czf", folder / "3.tar.gz", "-C", tmp_path, "other")
    return folder, lambda fault: preloading(library, fault)


@pytest.mark.parametrize("command, fault", [("ingest", "abort"), ("ingest", "loop"), ("stacks", "abort")])
def test_a_fault_in_unpacking_fails_only_that_input(faulty_archives, db, command, fault):
    folder, options = faulty_archives
    result = inquest_json(command, folder, *db, status=1, **options(fault))
    assert [failure["path"] for failure in result["failed"]] == [str(folder / "1.tar.gz"), str(folder / "2.gz")]
    assert all("died of signal" in failure["error"] for failure in result["failed"])
    assert (result["added"] if command == "ingest" else sum(stack["count"] for stack in result["stacks"])) == 2


@pytest.mark.parametrize("name", ["1.tar.gz", "2.gz"])
@pytest.mark.parametrize("command", ["show", "locate", "symbols add"])
def test_other_commands_name_the_archive(faulty_archives, command, name):
    folder, options = faulty_archives
    arguments = [*command.split(), folder / name, *(["--in", folder] if command == "locate" else [])]
    error = inquest_json(*arguments, status=2, **options("abort"))["error"]
    assert error.startswith(f"{folder / name}: ") and "crashed inquest" in error


@pytest.fixture
def commands(crash, programs, db, tmp_path):
    core = crash("null_read")
    (tmp_path / "log").write_text(log_of(IDLE))
    inquest("ingest", core, *db)
    (tmp_path / "lines").write_text(inquest("export", *db).stdout)
    return [["show", core], ["stacks", tmp_path / "log"], ["stacks", tmp_path / "log", "--html"],
            ["locate", core, "--in", programs.crasher()], ["ingest", core], ["rediagnose"], ["clusters"],
            ["explain", "--json"], ["sql", "SELECT * FROM frames"], ["export"], ["import", tmp_path / "lines"]]


@pytest.mark.parametrize("output", ["closed pipe", "closed pipe, signal ignored", "full disk", "closed"])
def test_lost_output_ends_a_command_quietly_or_clearly(commands, db, output):
    def prepare():
        if output == "closed":
            os.close(1)
        elif output == "full disk":
            os.dup2(os.open("/dev/full", os.O_WRONLY), 1)
        else:
            reading, writing = os.pipe()
            os.close(reading)
            os.dup2(writing, 1)
            signal.signal(signal.SIGPIPE, signal.SIG_DFL if output == "closed pipe" else signal.SIG_IGN)

    for command in commands:
        finished = subprocess.run([INQUEST, *command, *db], stderr=subprocess.PIPE, preexec_fn=prepare, timeout=120)
        errors = [line for line in finished.stderr.decode().splitlines() if not line.startswith("warning: ")]
        if output == "closed pipe" and finished.returncode == -signal.SIGPIPE:
            assert errors == [], command
        else:
            assert finished.returncode == 2 and len(errors) == 1, (command, errors)
            assert "cannot write the result" in errors[0] or "standard output: " in errors[0]
    assert inquest_json("sql", "SELECT count(*) FROM cases", *db)["rows"] == [[1]]
