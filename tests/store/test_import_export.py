"""import and export, on both engines."""

import base64
import csv
import gzip
import io
import json
import os
import random
import subprocess

import pytest

from tests.support.serving import serving
from tests.support.storing import AWKWARD, MARCH, as_lines, case, exported, labels_of, other_records, put, random_cases
from tests.support import inquest, inquest_json, sql

pytest_plugins = ["tests.support.storing"]


def test_three_fields_are_enough_for_every_command(new_db):
    db = new_db()
    assert put(db, [case("c1", stack=["raise", "abort", "Tree::update(int) [clone .cold]", "main"])])["added"] == 1
    [cluster] = inquest_json("clusters", "--cases", *db)["clusters"]
    assert (cluster["site"], cluster["count"], cluster["cases"][0]["id"]) == ("Tree::update", 1, "c1")
    assert "Tree::update" in inquest("show", "c1", "--all", *db).stdout
    assert inquest_json("show", "c1", *db)["threads"][0]["frames"][3]["function"] == "main"
    assert inquest_json("rediagnose", *db)["skipped"] == 1
    assert inquest_json("explain", *db)["clusters"][0]["id"] == cluster["id"]
    assert sql(db, "SELECT confidence, rip, host, time FROM cases") == [
        dict.fromkeys(["confidence", "rip", "host", "time"])
    ]


def test_sites_follow_the_rules_for_dumps(db):
    recursion = ["odd", "even"] * 5
    put(
        db,
        [
            case("a", mechanism="stack-overflow", stack=["leaf", *recursion]),
            case("b", mechanism="stack-overflow", stack=recursion[1:]),
            case("c", mechanism="bit-flip", site="bystander"),
            case("d", site="chosen"),
            case("e", stack=[{"module": "libc.so.6", "function": "qsort"}, {"module": "app", "module_offset": "0x10"}]),
        ],
    )
    assert [row["site"] for row in sql(db, "SELECT site FROM cases ORDER BY id")] == [
        "even, odd",
        "even, odd",
        None,
        "chosen",
        "app+0x10",
    ]


@pytest.mark.parametrize("seed", range(2))
def test_export_then_import_changes_nothing(new_db, db, seed):
    cases = list(random_cases(seed, 1500))
    assert put(db, cases + other_records())["added"] == len(cases)
    text = inquest("export", *db).stdout
    assert "\033" not in text and "\u009b" not in text
    lines = {line["id"]: line for line in exported(db, "--cases-only")}
    for given in cases:
        assert all(lines[given["id"]].get(key) == given.get(key) for key in ("message", "measurements", "path"))
        assert lines[given["id"]]["labels"] == {key.strip(): value.strip() for key, value in given["labels"].items()}
    copy = new_db()
    for added in (len(cases), 0):
        result = inquest_json("import", "-", *copy, input=text.encode())
        assert (result["added"], result["other_records"], result["warnings"]) == (added, len(other_records()), [])
        assert inquest("export", *copy).stdout == text


@pytest.mark.parametrize("cases, lines", [(0, 20), (1, 6), (3, 3)])
def test_other_records_are_carried_in_case_lines_while_there_is_room(db, tmp_path, cases, lines):
    notes = [{"record": "note", "cluster": "c", "time": MARCH + n, "text": "x" * (1 << 20)} for n in range(20)]
    put(db, [case(n) for n in range(cases)] + notes)
    text = inquest("export", *db).stdout
    assert ["id" in json.loads(line) for line in text.splitlines()] == [True] * cases + [False] * (lines - cases)
    copy = ["--db", tmp_path / "copy.db"]
    assert inquest_json("import", "-", *copy, input=text.encode())["other_records"] == len(notes)


def test_a_record_that_could_not_be_read_back_fails_alone(db):
    nameless = {"record": "announcement", "subject": ""}
    # Each of these bytes is read as a euro sign, which takes three.
    swelling = b'{"record": "note", "cluster": "c", "time": "2026-03-01", "text": "' + b"\x80" * (6 << 20) + b'"}\n'
    lines = as_lines([case("a"), nameless, case("b", records=[nameless])]) + swelling
    assert len(inquest_json("import", "-", *db, input=lines, status=1)["failed"]) == 3
    assert [line["id"] for line in exported(db)] == ["a"]
    inquest("explain", *db)


def test_a_long_chain_of_moves_takes_little_time(db):
    put(db, [case("a")])
    links = range(100_000)
    moves = [{"record": "move", "from": f"old{n}", "to": f"old{n + 1}", "cases": 1} for n in links]
    notes = [{"record": "note", "cluster": f"old{n}", "time": MARCH} for n in links[::100]]
    assert put(db, moves + notes)["other_records"] == len(moves + notes)
    assert len(inquest_json("explain", *db)["clusters"]) == 1


def test_a_dumps_case_moves_whole(new_db, db, crash, tmp_path):
    odd_folder = os.fsdecode(b"caf\xe9")
    for mode in ("skewed_pops", "null_read", "plain_abort"):
        crash(mode, name=f"cores/{odd_folder}/{mode}")
    inquest("ingest", tmp_path / "cores", "--label", "host=h1", *db)
    inquest("export", "-o", tmp_path / "all.jsonl", *db)
    copy = new_db()
    assert inquest_json("import", tmp_path / "all.jsonl", *copy)["added"] == 3
    assert inquest("export", *copy).stdout == (tmp_path / "all.jsonl").read_text()
    for line in exported(db):
        assert inquest_json("show", line["id"], *copy) == inquest_json("show", line["id"], *db)
    result = inquest_json("rediagnose", *copy)
    assert (result["rediagnosed"], result["changed"]) == (3, 0)
    assert sql(copy, "SELECT * FROM cases ORDER BY id") == sql(db, "SELECT * FROM cases ORDER BY id")


def test_an_edited_field_wins_and_a_damaged_part_fails(db, crash, tmp_path):
    inquest("ingest", crash("null_read"), *db)
    [line] = exported(db)
    copy = ["--db", tmp_path / "copy.db"]
    put(copy, [{**line, "mechanism": "ours", "message": "", "stack": ["f"], "modules": ["m"]}])
    shown = inquest_json("show", line["id"], *copy)
    assert (shown["mechanism"], shown["threads"][0]["frames"][0]["function"], len(shown["modules"])) == ("ours", "f", 1)
    inquest("show", line["id"], "--all", *copy)

    def packed(plain):
        packer = ["zstd", "-q", f"--stream-size={len(plain)}"]
        return base64.b64encode(subprocess.run(packer, input=plain, capture_output=True, check=True).stdout).decode()

    many = 1 << 22
    for part, cause in [
        (line["observed"][:-40], "damaged"),
        ("not base64!", "base64"),
        (packed(b"\xbf\x61x" + b"\x81" * 5000), "nested"),
        (packed(b"\xbf\x67threads\x9a" + many.to_bytes(4, "big") + b"\xbf\xff" * many + b"\xff"), "limit"),
    ]:
        assert cause in put(copy, [{**line, "observed": part}], status=2)["error"]


def test_order_and_batches_do_not_change_clusters(new_db):
    cases = list(random_cases(7, 2500))
    answers = []
    for parts in (1, 3):
        random.Random(parts).shuffle(cases)
        db = new_db()
        for part in range(parts):
            put(db, cases[part::parts] + cases[:5])
        answers.append([inquest_json("clusters", "--cases", *db), inquest_json("explain", *db)])
    assert answers[0] == answers[1]
    assert sum(cluster["count"] for cluster in answers[0][0]["clusters"]) == len(cases)


def test_order_of_ingest_does_not_change_clusters(new_db, crash):
    cores = [crash(mode, name=f"{mode}{n}") for mode in ("null_read", "plain_abort", "skewed_pops") for n in range(3)]
    answers = []
    for seed in range(2):
        db = new_db()
        inquest("ingest", *random.Random(seed).sample(cores, len(cores)), "--jobs", seed + 1, *db)
        answers.append(inquest_json("clusters", "--cases", *db))
    assert answers[0] == answers[1] and len(answers[0]["clusters"]) == 3


def test_each_bad_line_is_named_and_the_rest_are_kept(db, tmp_path):
    bad = [
        (b'{"id": "cut", "mechanism": "x", "sta', "JSON"),
        (b"[1]", "not a JSON object"),
        (b'{"mechanism": "x", "stack": []}', "`id` is missing"),
        (b'{"id": "a", "stack": []}', "`mechanism` is missing"),
        (b'{"id": "a", "mechanism": "x"}', "`stack` is missing"),
        (as_lines([case("a", stack="main")]), "`stack` must be a list"),
        (as_lines([case("a", time="01/02/2026")]), "day or its month"),
        (as_lines([case("a", labels={"k": []})]), "`k` must be a string"),
        (as_lines([case("a" * 300)]), "limit of 256"),
        (b'{"id":' + b"[" * 100_000 + b"]" * 100_000 + b"}", "nested"),
        (as_lines([case("a", message="x" * (17 << 20))]), "16 MiB"),
        (b'{"record": "future"}', "kind of record"),
    ]
    file = tmp_path / "in.jsonl"
    file.write_bytes(
        b"\n".join(
            [as_lines([case("first", colour="red")]), *(line.strip() for line, _ in bad), as_lines([case("last")])]
        )
    )
    result = inquest_json("import", file, *db, status=1)
    assert result["added"] == 2 and len(result["failed"]) == len(bad) and "colour" in result["warnings"][0]
    for number, (failure, (_, cause)) in enumerate(zip(result["failed"], bad), 3):
        assert failure["error"].startswith(f"line {number}: ") and cause in failure["error"]


def test_import_and_upload_warn_alike_of_unknown_fields_at_any_level(db, tmp_path):
    records = [
        case("a", colour=1, stack=[{"function": "f", "column": 2}], modules=[{"name": "m", "size": 3}], host="h1"),
        case("a", host="h2"),
        {"record": "host-report", "host": "h", "time": MARCH, "uptime": 4},
    ]
    unknown, relabelled = put(db, records)["warnings"]
    assert all(name in unknown for name in ("colour", "stack.column", "modules.size", "host-report.uptime"))
    with serving(["--db", tmp_path / "served.db"]) as server:
        assert server.upload(records)["warnings"] == [unknown, relabelled]
    assert "note.mood" in put(db, [{"record": "note", "cluster": "c", "time": MARCH, "mood": 5}])["warnings"][0]


def test_the_commands_and_the_api_look_ids_up_alike(db):
    put(db, [case(name, stack=[name], host=name) for name in ("a", "ab", "bc", "bd", *"0123456789ABCDEFG")])
    clusters = {line["id"]: line["cluster"] for line in exported(db)}
    put(db, [{"record": "move", "from": old, "to": new, "cases": 1}
             for old, new in [("old", "newer"), ("newer", clusters["a"]), (clusters["ab"], clusters["a"])]])
    firsts = [cluster[0] for cluster in clusters.values()]
    shared = next(first for first in firsts if firsts.count(first) > 1)
    with serving(db) as server:
        for command, route, given, status in [
            ("show", "cases", "a", 200), ("show", "cases", "b", 400), ("show", "cases", "z", 404),
            ("explain", "clusters", clusters["a"][:8], 200), ("explain", "clusters", "old", 200),
            ("explain", "clusters", shared, 400), ("explain", "clusters", "z", 404),
        ]:
            assert server.request("GET", f"/api/v1/{route}/{given}").status == status
            result = inquest_json(command, given, *db, status=0 if status == 200 else 2)
            assert ("several ids" in result.get("error", "")) == (status == 400)
        # A cluster that still has cases does not lead to the one that some of its cases moved to.
        assert server.request("GET", f"/api/v1/clusters/{clusters['ab'][:8]}?host=a").status == 404
        inquest("explain", clusters["ab"][:8], "--label", "host=a", *db, status=2)


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode("cp1252"),
        lambda text: text.strip().encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_lines_as_other_tools_save_them(db, respell):
    text = "".join(json.dumps(case(n, labels={"Host": "café", "n": n}), ensure_ascii=False) + "\n" for n in range(5000))
    assert inquest_json("import", "-", *db, input=respell(text))["added"] == 5000
    assert labels_of(db)["4999"] == {"host": "café", "n": "4999"}


def test_other_kinds_of_file(db, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    for name, text in {
        "array": json.dumps([case("a")]),
        "pretty": json.dumps(case("a"), indent=1),
        "csv": "id\na\n",
    }.items():
        (folder / name).write_text(text)
        assert "a line" in inquest_json("import", folder / name, *db, status=2)["error"]
    assert not db[1].exists()
    (folder / "good").write_bytes(as_lines([case("a")]))
    result = inquest_json("import", folder, *db)
    assert (result["added"], result["skipped"]) == (1, 3)
    cut = gzip.compress(as_lines(random_cases(1, 300)))[:-2000]
    assert inquest_json("import", "-", *db, input=cut, status=1)["added"] > 100


def test_selections(new_db):
    db = new_db()
    cases = list(random_cases(3, 2500))
    put(db, cases)
    rare = [c["labels"]["request"] for c in cases if "request" in c["labels"]][-1]
    day = MARCH + 86400
    for flags, wanted in [
        (["--since", day], lambda c: c.get("time", 0) >= day),
        (["--until", day], lambda c: c.get("time", day) < day),
        (["--label", "Host=h1", "--label", "host=h2"], lambda c: c["labels"].get("host") in ("h1", "h2")),
        (["--label", f"request={rare}"], lambda c: c["labels"].get("request") == rare),
        (["--label", f"{AWKWARD[6]}={AWKWARD[2]}"], lambda c: c["labels"].get(AWKWARD[6]) == AWKWARD[2]),
    ]:
        expected = sorted(c["id"] for c in cases if wanted(c))
        assert expected and [line["id"] for line in exported(db, *flags)] == expected
    largest = inquest_json("clusters", *db)["clusters"][0]
    assert inquest_json("export", "--cluster", largest["id"][:6], *db)["exported"] == largest["count"]


def test_csv_is_safe_in_a_spreadsheet(new_db):
    db = new_db()
    values = {
        "=1+1": "'=1+1",
        "@x": "'@x",
        " -2+3": " '-2+3",
        "a;=b": "a;'=b",
        "-5": "-5",
        'a,"b"': 'a,"b"',
        "\t=1": "\\x09=1",
    }
    # With a cluster's id these count as exported lines, so their labels keep the leading white space.
    cases = [case(n, time=MARCH - n, message=v, labels={"=k": v, "site": "s"}) for n, v in enumerate(values)]
    put(db, [{**one, "cluster": "9087a2fac173"} for one in cases])
    rows = list(csv.DictReader(io.StringIO(inquest("export", "--format", "csv", *db).stdout)))
    assert [row["message"] for row in rows] == [row["'=k"] for row in rows] == list(values.values())
    assert (rows[0]["site"], rows[0]["label:site"], rows[0]["time"]) == ("Tree::update", "s", "2026-03-01T00:00:00Z")
