"""ClickHouse gives the same answers as SQLite, and copes with failing shards, passwords and read-only users."""

import os
import subprocess

import pytest

from tests.support.clickhouse import CREDENTIALS, PASSWORD, database_of
from tests.support.serving import CASES, serving
from tests.support.same_answers import QUESTIONS, assert_same_answers
from tests.support.storing import as_lines, case, exported, other_records, put, random_cases
from tests.support import INQUEST, inquest, inquest_json, run

pytest_plugins = ["tests.support.storing"]


@pytest.fixture
def filled(clickhouse):
    db = ["--db", clickhouse.new_url()]
    put(db, random_cases(1, 100))
    return db


def test_two_shards_answer_as_sqlite_does(clickhouse, db):
    assert_same_answers(clickhouse.new_url(), db)


def test_one_server_answers_as_sqlite_does(clickhouse, db):
    assert_same_answers(clickhouse.new_url().split("?")[0], db)


def test_the_unit_tests_of_a_store_pass_on_two_shards(clickhouse):
    program = INQUEST.parent / "tests" / "unit" / "unit_tests"
    if not program.exists():
        pytest.skip("the unit tests are not built")
    url = clickhouse.new_url().replace(CREDENTIALS, "").replace("?", "_%?")
    assert "[  PASSED  ] 6" in run(program, "--gtest_filter=AnyStore.*", env={**os.environ, "INQUEST_TEST_STORE": url})


def test_racing_duplicates_fold_and_any_shard_can_be_asked(clickhouse, tmp_path):
    url = clickhouse.new_url()
    put(["--db", url], [])
    (tmp_path / "cases").write_bytes(as_lines(random_cases(2, 500)))
    doors = [f"clickhouse://127.0.0.1:{shard.port}/{database_of(url)}" for shard in clickhouse.shards]
    writers = [
        subprocess.Popen([INQUEST, "import", tmp_path / "cases", "--db", door], stdout=subprocess.DEVNULL)
        for door in doors * 2
    ]
    assert [writer.wait(100) for writer in writers] == [0] * 4
    shares = [int(s.ask(f"SELECT count() FROM {database_of(url)}.case_rows_local FINAL")) for s in clickhouse.shards]
    assert sum(shares) == 500 and min(shares) > 200
    assert [len(exported(["--db", door])) for door in doors] == [500, 500]
    assert inquest_json("prune", "--before", "2027-01-01", "--yes", "--db", doors[1])["kept"] == len(
        exported(["--db", url])
    )


def test_writers_can_make_the_store_at_once(clickhouse, tmp_path):
    db = ["--db", clickhouse.new_url()]
    for number in range(4):
        (tmp_path / str(number)).write_bytes(as_lines([case(number)]))
    writers = [subprocess.Popen([INQUEST, "import", tmp_path / str(number), *db]) for number in range(4)]
    assert [writer.wait(100) for writer in writers] == [0] * 4
    assert inquest_json("sql", "SELECT count() FROM cases", *db)["rows"] == [[4]]


def test_a_writer_renews_the_views_of_an_older_inquest(clickhouse, filled):
    first, database = clickhouse.shards[0], database_of(filled[1])
    stamp = first.ask(f"SHOW TABLES FROM {database} LIKE 'inquest_views%'")
    for name in (stamp, "cases"):
        first.ask(f"DROP TABLE {database}.{name}")
    first.ask(f"CREATE VIEW {database}.cases AS SELECT 'old' AS id")
    put(filled, [])
    assert inquest_json("sql", "SELECT count(mechanism) FROM cases", *filled)["rows"] == [[100]]


COMMANDS = [
    ["clusters"],
    ["export"],
    ["sql", "SELECT count() FROM cases"],
    ["import", "-"],
    ["prune", "--before", "2027-01-01"],
]


def test_a_shard_that_is_down_is_an_error(clickhouse, filled):
    before = exported(filled)
    for shard, message in zip(clickhouse.shards, ["cannot connect", "a shard cannot be reached"]):
        with shard.down():
            for command in COMMANDS:
                assert message in inquest_json(*command, *filled, input=as_lines([case("new")]), status=2)["error"]
    assert exported(filled) == before


def test_a_frozen_shard_is_an_error(clickhouse, filled):
    before = exported(filled)
    for shard in clickhouse.shards:
        with shard.frozen():
            for command in (["clusters"], ["import", "-"]):
                result = inquest_json(
                    *command, "--db", filled[1] + "&timeout=1", input=as_lines([case("new")]), status=2
                )
                assert "frozen" in result["error"]
    assert exported(filled) == before


def over_one_batch():
    """Once `import` has taken all these lines, its first batch is stored and the store is open."""
    return as_lines(case(n, message="x" * (1 << 20)) for n in range(60))


def test_a_shard_that_dies_in_mid_import_loses_nothing_that_a_retry_does_not_bring(clickhouse, filled):
    lines = over_one_batch()
    with subprocess.Popen(
        [INQUEST, "import", "-", "--jobs", "1", *filled], stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as writer:
        writer.stdin.write(lines)
        with clickhouse.shards[1].down():
            assert b"a shard cannot be reached" in writer.communicate(timeout=100)[1] and writer.returncode == 2
    result = inquest_json("import", "-", *filled, input=lines)
    assert result["added"] > 0 and result["duplicates"] > 0 and result["added"] + result["duplicates"] == 60


def test_an_error_in_mid_answer_is_an_error(filled):
    query = "SELECT throwIf(number = 900000) FROM system.numbers LIMIT 1000000"
    assert "throwIf" in inquest_json("sql", query, *filled, status=2)["error"]


def test_sql_and_where_cannot_write(filled):
    for statement in (
        "DROP TABLE cases",
        "/**/ DROP TABLE cases",
        "ALTER TABLE case_rows_local DELETE WHERE 1",
        "SELECT 1; DROP TABLE cases",
    ):
        inquest("sql", statement, *filled, status=2)
    assert (
        "read-only" in inquest_json("sql", "INSERT INTO entry_rows VALUES ('', '', '', 1)", *filled, status=2)["error"]
    )
    inquest("explain", "--where", "1))); DROP TABLE cases; --", *filled, status=2)
    assert inquest_json("sql", "SELECT count() FROM cases", *filled)["rows"] == [[100]]


def as_user(name, db):
    return ["--db", db[1].replace("writer:", f"{name}:")]


@pytest.mark.parametrize("shards", [1, 2])
def test_a_read_only_user_can_run_every_reading_command(clickhouse, tmp_path, shards):
    url = clickhouse.new_url()
    writer = ["--db", url if shards == 2 else url.split("?")[0]]
    reader = as_user("reader", writer)
    put(writer, [*random_cases(1, 100), case("known"), *other_records()])
    more = [["show", "known"], ["runtime-frames"], ["prune", "--before", "2026-03-04", "--dry-run"],
            ["report", "-o", tmp_path / "report.html"], ["export", "-o", tmp_path / "cases.csv"]]
    for question in QUESTIONS + more:
        assert inquest_json(*question, *reader) == inquest_json(*question, *writer), question

    # `serve` must also start when the views are outdated, although this user cannot renew them.
    first, database = clickhouse.shards[0], database_of(url)
    first.ask(f"DROP TABLE {database}." + first.ask(f"SHOW TABLES FROM {database} LIKE 'inquest_views%'"))
    with serving(reader) as server:
        clusters = server.get("/api/v1/clusters")
        assert clusters["cases"] == server.get(CASES)["total"] == 101
        for path in (f"clusters/{clusters['clusters'][0]['id']}", "findings", "cases/known", "hosts", "hosts/h1"):
            server.get(f"/api/v1/{path}")
        refused = server.request("POST", CASES, as_lines([case("new")]))
        assert refused.status == 503 and "read-only" in refused.json["error"]


def test_a_read_only_user_cannot_write_and_is_told_why(filled):
    before, reader = exported(filled), as_user("reader", filled)
    for command in (["import", "-"], ["label", "--all", "--set", "a=b"], ["prune", "--before", "2027-01-01"]):
        assert "read-only" in inquest_json(*command, *reader, input=as_lines([case("new")]), status=2)["error"]
    inquest("sql", "/**/ DROP TABLE cases", *reader, status=2)
    assert "readonly=2" in inquest_json("clusters", *as_user("strict", filled), status=2)["error"]
    assert exported(filled) == before


def test_passwords_are_never_shown(filled):
    url = filled[1]
    rest = url.split(CREDENTIALS)[1]
    for wrong in (
        f"clickhouse://writer:pa55-wrong@{rest}",
        f"clickhouse://writer:{PASSWORD}@{rest}",
        f"clickhouse://writer:12/pa55@{rest}",
        f"clickhouse:/writer:pa55@{rest}",
        f"clickhouse://{rest}&password=pa55",
        f"postgres://writer:pa55@{rest}",
        url.replace("/store", "/absent"),
    ):
        finished = inquest("clusters", "--db", wrong, status=2)
        assert "pa55" not in finished.stdout + finished.stderr
    for command in (
        ["clusters"],
        ["explain"],
        ["prune", "--before", "2026-03-02"],
        ["sql", "SELECT nothing"],
        ["show", "zz"],
    ):
        finished = inquest(*command, *filled, status=None, stdin=subprocess.DEVNULL)
        assert "pa55" not in finished.stdout + finished.stderr, command
    by_name = ["--db", f"clickhouse://writer@{rest}"]
    assert "password is wrong" in inquest("clusters", *by_name, status=2).stderr
    inquest("clusters", *by_name, env={**os.environ, "INQUEST_DB_PASSWORD": PASSWORD})


def test_only_a_store_of_a_known_version_is_opened(clickhouse, filled):
    first = clickhouse.shards[0]
    url = clickhouse.new_url()
    assert "no such database" in inquest_json("clusters", "--db", url, status=2)["error"]
    assert "shards=" in put(["--db", url.split("&")[0]], [case("a")], status=2)["error"]
    assert "no cluster 'one'" in put(["--db", url.replace("=two", "=one")], [case("a")], status=2)["error"]
    assert database_of(url) not in first.ask("SHOW DATABASES").split()
    first.ask(f"CREATE DATABASE {database_of(url)}")
    first.ask(f"CREATE TABLE {database_of(url)}.orders (n UInt8) ENGINE = Memory")
    assert "not an inquest database" in put(["--db", url], [case("a")], status=2)["error"]
    marker = f"{database_of(filled[1])}.inquest_format"
    first.ask(f"DROP TABLE {marker}")
    first.ask(f"CREATE VIEW {marker} AS SELECT toUInt32(99) AS version, '' AS cluster, '' AS shards")
    assert "newer inquest" in put(filled, [case("a")], status=2)["error"]


def test_a_running_writer_stops_when_a_newer_inquest_changes_the_format(clickhouse, filled):
    first, marker = clickhouse.shards[0], f"{database_of(filled[1])}.inquest_format"
    with subprocess.Popen(
        [INQUEST, "import", "-", "--jobs", "1", *filled], stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as writer:
        writer.stdin.write(over_one_batch())
        first.ask(f"DROP TABLE {marker}")
        first.ask(f"CREATE VIEW {marker} AS SELECT toUInt32(99) AS version")
        assert b"newer inquest" in writer.communicate(timeout=100)[1] and writer.returncode == 2
