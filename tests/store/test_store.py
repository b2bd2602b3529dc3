"""ingest, clusters, sql and rediagnose."""

import os
import pty
import re
import shutil
import sqlite3
import subprocess

import pytest

from tests.support import INQUEST, ROOT, inquest, inquest_json, run, sql

pytest_plugins = ["tests.support.storing"]

COMMANDS = [path.stem.replace("_", "-") for path in sorted((ROOT / "src/cli/commands").glob("*.cpp"))]


def test_every_input_is_counted(crash, new_db, tmp_path):
    db = new_db()
    core = crash("null_read", name="cores/a")
    run("xz", "-k", "-0", core)
    (tmp_path / "cores" / "notes").write_text("hello")
    (tmp_path / "cores" / "cut").write_bytes(core.read_bytes()[:100])
    (tmp_path / "cores" / "loop").symlink_to(".")
    os.mkfifo(tmp_path / "cores" / "pipe")
    result = inquest_json("ingest", tmp_path / "cores", *db, status=1)
    assert (result["added"], result["duplicates"], result["skipped"]) == (1, 1, 2)
    assert [failure["path"] for failure in result["failed"]] == [str(tmp_path / "cores" / "cut")]
    assert inquest_json("ingest", "-", *db, input=core.read_bytes())["duplicates"] == 1
    assert "not a core dump" in inquest_json("ingest", tmp_path / "cores" / "notes", *db, status=2)["error"]


def test_flag_beats_csv_beats_pattern_and_duplicates_merge(crash, new_db, tmp_path):
    db = new_db()
    core = crash("null_read", name="west/h1/core")
    (tmp_path / "l.csv").write_text("File;Host;rack;time\nh1/core;from-csv;r1;2026-03-01 11:00 +01:00\n")
    inquest(
        "ingest", core, "--path-pattern", "{region}/{host}/*", "--labels", tmp_path / "l.csv", "--label", "rack=r2", *db
    )
    inquest("ingest", "--label", "note=\033[2J'; --", core, *db)
    assert {row["key"]: row["value"] for row in sql(db, "SELECT * FROM labels")} == {
        "region": "west",
        "host": "from-csv",
        "rack": "r2",
        "time": "2026-03-01T10:00:00Z",
        "note": "\033[2J'; --",
    }
    assert "\033" not in inquest("sql", "SELECT * FROM labels", *db).stdout


def test_an_ambiguous_csv_row_stores_nothing(crash, db, tmp_path):
    for host in ("a", "b"):
        crash("null_read", name=f"cores/{host}/core")
    (tmp_path / "l.csv").write_text("file,host\ncore,x\n")
    error = inquest_json("ingest", tmp_path / "cores", "--labels", tmp_path / "l.csv", *db, status=2)["error"]
    assert "l.csv: line 2" in error and not db[1].exists()


def test_episodes_and_file_times(crash, new_db):
    db = new_db()
    for minute in (0, 20, 45, 90):
        inquest("ingest", crash("null_read"), "--label=host=h", f"--label=time={1774000000 + minute * 60}", *db)
    result = inquest_json("clusters", *db)
    assert [(c["count"], c["episodes"], c["hosts"]) for c in result["clusters"]] == [(4, 2, 1)] and not result[
        "warnings"
    ]
    inquest("ingest", crash("null_read"), *db)
    assert "file time" in inquest_json("explain", *db)["warnings"][0]


def test_stripped_programs_cluster_by_module_and_offset(crash, programs, new_db, tmp_path):
    db = new_db()
    for name in ("one", "two"):
        run("strip", programs.crasher(), "-o", tmp_path / name)
        for mode in ("plain_abort", "abort_while_handling") * 2:
            inquest("ingest", crash(mode, program=tmp_path / name), *db)
    clusters = inquest_json("clusters", *db)["clusters"]
    assert sorted((c["site"].split("+0x")[0], c["count"]) for c in clusters) == [("one", 2)] * 2 + [("two", 2)] * 2


def test_one_bad_memcpy_is_one_cluster_on_every_cpu_type(crash, db):
    for cpu, masked in enumerate(["-None", "-AVX512F,-AVX512VL", "-AVX512F,-AVX512VL,-AVX_Fast_Unaligned_Load"] * 4):
        core = crash("null_memcpy", env={"GLIBC_TUNABLES": f"glibc.cpu.hwcaps={masked}"})
        inquest("ingest", core, f"--label=cpu_type={cpu % 3}", f"--label=host=h{cpu}", *db)
        inquest("ingest", crash("null_read"), f"--label=cpu_type={cpu % 3}", f"--label=host=h{cpu}", *db)
    assert len(sql(db, "SELECT DISTINCT function FROM frames WHERE level = 0 AND function LIKE '%mem%'")) > 1
    clusters = inquest_json("explain", *db)["clusters"]
    assert sorted((c["site"], c["count"], c["findings"]) for c in clusters) == [
        ("null_memcpy", 12, []),
        ("weight_of", 12, []),
    ]


def test_sql_is_read_only_and_reads_saved_memory(crash, db, tmp_path):
    inquest("ingest", crash("skewed_pops"), *db)
    assert sql(db, "SELECT word(id, rsp - 8) = rip AS popped, rsp % 16 AS odd, word(id, 8) AS absent FROM cases") == [
        {"popped": 1, "odd": 8, "absent": None}
    ]
    for statement in (
        "DELETE FROM cases",
        "DROP TABLE names",
        f"ATTACH '{tmp_path}/x' AS x",
        "PRAGMA user_version = 9",
        f"VACUUM INTO '{tmp_path}/x'",
        "SELECT 1; DELETE FROM names",
    ):
        assert "read-only" in inquest_json("sql", statement, *db, status=2)["error"]
    assert not (tmp_path / "x").exists()


def test_every_column_is_documented(crash, new_db):
    db = new_db()
    inquest("ingest", crash("null_read"), *db)
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "sql.md").read_text())) | {f"x{n}" for n in range(31)}
    for view in ("cases", "frames", "modules", "labels"):
        assert set(inquest_json("sql", f"SELECT * FROM {view}", *db)["columns"]) <= documented
    assert (
        list(sql(db, "SELECT * FROM cases")[0])[:9] == "id cluster mechanism site program host time signal path".split()
    )


def test_environment_is_never_kept_and_no_memory_keeps_nothing(crash, db, tmp_path):
    core = crash("null_memcpy", env={"TOKEN": "hunter2-hunter2"})
    assert b"hunter2" in core.read_bytes()
    inquest("ingest", core, *db)
    for blob in sqlite3.connect(db[1]).execute("SELECT observed, derived FROM case_blobs").fetchone():
        assert b"hunter2" not in subprocess.run(["zstd", "-d"], input=blob, capture_output=True, check=True).stdout
    bare = ["--db", tmp_path / "bare.db"]
    inquest("ingest", core, "--no-memory", *bare)
    assert sql(bare, "SELECT word(id, rsp) AS w, sp_plus_0, site FROM cases") == [
        {"w": None, "sp_plus_0": None, "site": "null_memcpy"}
    ]
    assert inquest_json("rediagnose", *bare)["skipped"] == 1


def test_rediagnose_names_old_cases_and_never_makes_them_worse(crash, programs, new_db, tmp_path):
    db = new_db()
    program = shutil.copy(programs.crasher(), tmp_path / "server")
    core = crash("zeroed_return", program=program)
    os.unlink(program)
    inquest("ingest", core, *db)
    core.unlink()
    [old] = inquest_json("clusters", *db)["clusters"]
    assert inquest_json("rediagnose", "--exe", programs.crasher(), *db)["changed"] == 1
    assert inquest_json("rediagnose", *db)["skipped"] == 1
    [new] = inquest_json("explain", old["id"], *db)["clusters"]
    assert (new["mechanism"], new["site"]) == ("return-address-overwritten", "zeroed_return")


def test_runtime_frames_can_be_extended(crash, tmp_path):
    (tmp_path / "frames").write_text("function weight_*\n")
    assert inquest_json("show", crash("null_read"), "--runtime-frames", tmp_path / "frames")["site"] == "null_read"


def test_only_a_store_of_a_known_version_is_opened(crash, db):
    for command in (["clusters"], ["explain"], ["sql", "SELECT 1"], ["show", "abc"], ["rediagnose"], ["export"]):
        inquest(*command, *db, status=2)
    assert not db[1].exists()
    inquest("ingest", crash("null_read"), *db)
    sqlite3.connect(db[1]).execute("PRAGMA user_version = 99").connection.close()
    assert "newer inquest" in inquest_json("clusters", *db, status=2)["error"]


def test_progress_bar_appears_only_on_a_terminal(crash, db):
    core = crash("null_read")
    assert inquest("ingest", core, *db).stderr == ""
    ours, theirs = pty.openpty()
    subprocess.run([INQUEST, "ingest", core, *db], stderr=theirs, stdout=subprocess.DEVNULL, check=True)
    assert b"1 / 1" in os.read(ours, 4096)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_wrong_usage_is_status_2(command):
    assert f"  inquest {command}" in inquest(command, "--help").stdout.split("Examples:")[1]
    assert inquest_json(command, "--no-such-flag", status=2)["error"]
    assert re.fullmatch(r"inquest \d+\.\d+\.\d+\n", inquest("--version").stdout)
