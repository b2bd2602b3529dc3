"""One crash is one case, however it is wrapped."""

import io
import os
import random
import resource
import subprocess
import tarfile

import pytest

from demo.cores import collect_core
from tests.support import SANITIZED, inquest, inquest_json, run, sql
from tests.support.wrappers import COMPRESSORS, CRASH_TIME, apport_report, compressed, systemd_file


def essence(case):
    return {key: case[key] for key in ("id", "mechanism", "evidence", "threads", "warnings")}


def written(path, data):
    path.write_bytes(data)
    return path


def tar_of(path, *members, flags=()):
    run("tar", "-c", *flags, "-f", path, "-C", members[0].parent, "--no-unquote", *(member.name for member in members))
    return path


def labels_of(db):
    return {row["key"]: row["value"] for row in sql(db, "SELECT * FROM labels")}


WRAPPERS = {
    **{tool: lambda core, to, tool=tool: written(to, compressed(core.read_bytes(), tool)) for tool in COMPRESSORS},
    "plain": lambda core, to: core,
    "two frames": lambda core, to: written(
        to, compressed(core.read_bytes()[:999]) + compressed(core.read_bytes()[999:])
    ),
    "systemd": lambda core, to: systemd_file(core, to),
    "apport": lambda core, to: written(to, apport_report(core)),
    "apport with zstd": lambda core, to: written(to, apport_report(core, "zstd")),
    "apport, mailed": lambda core, to: written(to, compressed(apport_report(core).replace(b"\n", b"\r\n"), "gzip")),
    "tar": lambda core, to: tar_of(to, core),
    "sparse tar": lambda core, to: tar_of(to, core, flags=["-S"]),
    "sparse pax": lambda core, to: tar_of(to, core, flags=["-S", "--format=pax"]),
    "tar.gz of apport": lambda core, to: tar_of(to, written(core.with_name("r"), apport_report(core)), flags=["-z"]),
    "tar of tar.zst": lambda core, to: tar_of(to, tar_of(core.with_name("inner"), core, flags=["--zstd"])),
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_every_command_sees_the_same_crash_in_a_file_or_a_pipe(crash, programs, db, tmp_path, wrapper):
    core = crash("null_write")
    wrapped = WRAPPERS[wrapper](core, tmp_path / "wrapped")
    piped = {"input": wrapped.read_bytes()}
    expected = essence(inquest_json("show", core))
    assert essence(inquest_json("show", wrapped)) == expected
    assert essence(inquest_json("show", "-", **piped)) == expected
    result = inquest_json("ingest", core, wrapped, "-", *db, **piped)
    assert (result["added"], result["duplicates"], result["failed"]) == (1, 2, [])
    frames = inquest_json("stacks", core)["stacks"][0]["frames"]
    assert inquest_json("stacks", wrapped)["stacks"][0]["frames"] == frames
    assert inquest_json("stacks", "-", **piped)["stacks"][0]["frames"] == frames
    assert "null_write" in inquest_json("locate", wrapped, "--in", programs.crasher())["matches"][0]["function"]


def test_systemd_name_and_attributes_are_labels_in_a_folder_or_a_tar(crash, tmp_path):
    file = systemd_file(crash("null_write"), tmp_path / "coredump", host="h17")
    for name, source in ("folder", file.parent), ("tar", tar_of(tmp_path / "t", file, flags=["--xattrs", "-z"])):
        db = ["--db", tmp_path / f"{name}.db"]
        inquest("ingest", source, *db)
        assert labels_of(db) == {"host": "h17", "uid": "1000", "time": CRASH_TIME}
    assert inquest_json("show", file)["labels"]["host"] == "h17"


def test_apport_fields_are_labels_even_after_the_core(crash, db, tmp_path):
    inquest("ingest", written(tmp_path / "x.crash", apport_report(crash("null_write"))), *db)
    assert labels_of(db) == {
        "time": CRASH_TIME,
        "system": "Ubuntu 24.04",
        "kernel": "6.8.0-31-generic",
        "package": "server",
        "package_version": "2.4-1ubuntu1",
    }


def test_apport_report_without_a_core(db, tmp_path):
    (tmp_path / "crash").mkdir()
    report = written(tmp_path / "crash" / "py.crash", b"ProblemType: Crash\nTraceback:\n ValueError\n")
    assert inquest_json("ingest", report.parent, *db)["skipped"] == 1
    assert inquest_json("show", report)["mechanism"] == "uncaught-exception"
    assert inquest_json("ingest", "--logs", report.parent, *db)["added"] == 1


def test_pattern_beats_environment_beats_wrapper(crash, db, tmp_path):
    core = crash("null_write", env={"NODE_NAME": "node3", "ZONE": "from-env", "SECRET": "x"})
    file = systemd_file(core, tmp_path / "west", host="pod-1")
    inquest(
        "ingest",
        file,
        *db,
        "--env-label",
        "host=NODE_NAME",
        "--env-label",
        "zone=ZONE",
        "--env-label",
        "ABSENT",
        "--path-pattern",
        "{zone}/*",
        "--label",
        "uid=7",
    )
    assert labels_of(db) == {"host": "node3", "zone": "west", "uid": "7", "time": CRASH_TIME}


@pytest.mark.parametrize("env", [{}, {"MY_HOSTNAME": "other"}, {"HOSTNAME": "a=b <c>"}])
def test_an_argument_is_not_taken_for_a_variable(kernel_cores, programs, tmp_path, env):
    settings = [f"{name}={value}" for name, value in env.items()]
    command = ["env", "-i", *settings, programs.crasher(), "null_write", "none", "HOSTNAME=argument"]
    labels = inquest_json("show", collect_core(command, tmp_path / "core"), "--env-label", "HOSTNAME")["labels"]
    assert labels.get("HOSTNAME") == env.get("HOSTNAME")


def test_a_tar_is_a_folder(crash, db, tmp_path):
    archive = tmp_path / "fleet.tar.xz"
    with tarfile.open(archive, "w:xz", preset=0) as tar:
        tar.add(crash("null_write"), "./h1/core")
        tar.add(crash("failed_assertion"), "../../hé/core")
        tar.add(__file__, "h1/notes.txt")
        for name, kind, data in ("h2/cut", tarfile.REGTYPE, crash("null_write").read_bytes()[:90]), ("l", b"2", b""):
            entry = tarfile.TarInfo(name)
            entry.size, entry.type, entry.linkname = len(data), kind, "/etc/passwd"
            tar.addfile(entry, io.BytesIO(data))
    result = inquest_json("ingest", archive, *db, "--path-pattern", "{host}/core", status=1)
    assert (result["added"], result["skipped"]) == (2, 2)
    assert [failure["path"] for failure in result["failed"]] == [f"{archive}/h2/cut"]
    rows = sql(db, "SELECT host, path, mechanism FROM cases ORDER BY host")
    assert [(row["host"], row["path"]) for row in rows] == [(host, f"{archive}/{host}/core") for host in ("h1", "hé")]
    assert inquest_json("show", rows[1]["path"])["mechanism"] == "assertion"
    assert f"holds 3 dumps; name one, as in {archive}/h1/core" in inquest("show", archive, status=2).stderr
    assert "no such file" in inquest("show", archive / "h1" / "cor", status=2).stderr


@pytest.mark.parametrize("flags", [[], ["-z"]])
def test_a_truncated_tar_gives_its_earlier_members(crash, db, tmp_path, flags):
    whole = tar_of(tmp_path / "t", crash("null_write"), crash("failed_assertion"), flags=flags).read_bytes()
    cut = written(tmp_path / "cut", whole[: len(whole) * 9 // 10])
    result = inquest_json("ingest", cut, *db, status=1)
    assert result["added"] == 2 and "truncated" in result["failed"][0]["error"]


@pytest.mark.parametrize("flags", [[], ["-z"]])
def test_members_of_nested_tars_are_read_from_the_right_place(crash, db, tmp_path, flags):
    cores = [crash("null_write", name=f"core{number}") for number in range(3)]
    outer = tar_of(tmp_path / "outer", cores[0], tar_of(tmp_path / "inner", *cores[1:]), flags=flags)
    assert inquest_json("ingest", outer, *db)["added"] == 3
    assert inquest_json("ingest", *cores, *db)["duplicates"] == 3


@pytest.mark.parametrize("in_tar", [False, True])
def test_a_compressed_pipe_longer_than_its_buffered_start_is_read_to_its_end(crash, db, tmp_path, in_tar):
    core = crash("null_write")
    core.write_bytes(core.read_bytes() + os.urandom(7 << 20))
    content = tar_of(tmp_path / "t", core, crash("null_read")) if in_tar else core
    result = inquest_json("ingest", "-", *db, input=compressed(content.read_bytes(), "lz4"))
    assert (result["added"], result["failed"], result["warnings"]) == (2 if in_tar else 1, [], [])


@pytest.mark.parametrize("wrapper", [*COMPRESSORS, "apport"])
def test_damage_is_never_silent(crash, tmp_path, wrapper):
    core = crash("null_write")
    whole = WRAPPERS[wrapper](core, tmp_path / "wrapped").read_bytes()
    expected = essence(inquest_json("show", core))
    generator = random.Random(1)
    for _ in range(4):
        at = generator.randrange(len(whole) - 5000, len(whole) - 100)
        cut = inquest_json("show", written(tmp_path / "cut", whole[:at]), status=None)
        assert "truncated" in cut.get("error", "") + str(cut["warnings"])
        case = inquest_json("show", written(tmp_path / "bad", whole[:at] + b"AAAA" + whole[at + 4 :]), status=None)
        # Among zeros, a changed distance can still copy the same bytes.
        assert "compressed data" in case.get("error", "") + str(case["warnings"]) or essence(case) == expected


@pytest.mark.parametrize("wrapper", ["zstd", "pipe", "tar"])
def test_a_large_core_is_inflated_neither_into_memory_nor_onto_disk(crash, tmp_path, wrapper):
    core = crash("null_write")
    expected = essence(inquest_json("show", core))
    os.truncate(core, 600 << 20)
    script = {"zstd": 'zstd -1c "$0"', "pipe": 'cat "$0"', "tar": 'tar -cS --zstd -P "$0"'}[wrapper]

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20 << 20, 20 << 20))
        # A sanitizer reserves terabytes.
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (300 << 20, 300 << 20))

    with subprocess.Popen(["sh", "-c", script, core], stdout=subprocess.PIPE) as writer:
        assert essence(inquest_json("show", "-", stdin=writer.stdout, preexec_fn=limit)) == expected


def test_a_window_past_the_limit_is_refused_by_name(crash, tmp_path):
    packed = subprocess.run(["zstd", "--long=30"], input=crash("null_write").read_bytes(), capture_output=True).stdout
    assert "window larger than the limit" in inquest("show", written(tmp_path / "long", packed), status=2).stderr
