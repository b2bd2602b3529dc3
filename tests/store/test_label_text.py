"""A label or a number is stored as the user meant it, by every route."""

import pytest

from tests.support import inquest, inquest_json
from tests.support.serving import CASES, serving
from tests.support.storing import MARCH, case, exported, labels_of, put

pytest_plugins = ["tests.support.storing"]

NUMBERS = ["1.10", "1.0", "2.50e3", "12E34567", "-0", "-0.0", "7", "-7", "123456789012345678901234567890"]


def numbered_line(number):
    return """{"id": N, "mechanism": "m", "program": N, "message": "\\" 1.10 \\\\", "labels": {"v":N},
        "stack": [N, {"function": N, "module": N, "line": 3}], "modules": [{"name": "m", "version": N}],
        "records": [{"record": "host-report", "host": N, "time": 1772323200, "labels": {"kernel": N }}]}
    """.replace("\n", "").replace("N", number) + "\n"


@pytest.mark.parametrize("route", ["import", "upload"])
def test_a_number_keeps_its_text(db, route):
    body = "".join(map(numbered_line, NUMBERS)).encode()
    if route == "import":
        inquest("import", "-", *db, input=body)
    else:
        with serving(db) as server:
            assert server.request("POST", CASES, body).json["failed"] == []
    records = exported(db)
    assert [line["id"] for line in records if "id" in line] == sorted(NUMBERS)
    assert {line["host"]: line["labels"]["kernel"] for line in records if "record" in line} == {n: n for n in NUMBERS}
    for line in records[:len(NUMBERS)]:
        texts = {line["program"], line["labels"]["v"], line["stack"][0], line["modules"][0]["version"]}
        assert texts == {line["id"]} and line["message"] == '" 1.10 \\'
        assert line["stack"][1] == {"function": line["id"], "module": line["id"], "line": 3}


def test_numbers_that_are_not_text(db):
    def line(fields):
        return b'{"id": "a", "mechanism": "m", "stack": [], ' + fields + b"}\n"

    for bad in (b'"path": 1.2.3', b'"path": 01.5', b'"path": 1.', b'1.5: "x"', b'"fault_address": 1.5'):
        inquest("import", "-", *db, input=line(bad), status=2)
    inquest("import", "-", *db, input=line(b'"time": 1.7723232E9, "measurements": {"n": -3, "load": 0.50}'))
    [stored] = exported(db)
    assert (stored["time"], stored["measurements"]) == ("2026-03-01T00:00:00Z", {"n": -3, "load": "0.50"})


def test_every_route_trims_keys_and_values(crash, db, tmp_path):
    (tmp_path / "labels.csv").write_text('file, csv \ncore," c "\n')
    core = crash("null_read", name=" p /core")
    inquest("ingest", core, "--path-pattern", "{ pattern }/*", "--labels", tmp_path / "labels.csv",
            "--label", " flag = f ", *db)
    assert list(labels_of(db).values()) == [{"pattern": "p", "csv": "c", "flag": "f"}]

    report = {"record": "host-report", "host": " h1\t", "time": MARCH, "labels": {" json ": " j ", "blank": " "}}
    put(db, [case("z", labels={**report["labels"], " Host ": "h1 "}, cluster="prod"), report], "--label", "a = b")
    assert labels_of(db)["z"] == {"json": "j", "host": "h1", "a": "b"}
    assert (exported(db)[-1]["host"], exported(db)[-1]["labels"]) == ("h1", {"json": "j"})
    inquest("label", "--label", " json = j ", "--set", " set = s ", "--remove", " a ", *db)
    assert labels_of(db)["z"] == {"json": "j", "host": "h1", "set": "s"}
    assert "KEY=VALUE" in put(db, [], "--label", " =x", status=2)["error"]


def test_an_exported_label_is_not_trimmed_and_can_be_selected(new_db):
    db = new_db()
    put(db, [case("a", cluster="9087a2fac173", labels={"odd": " spaced "})])
    assert labels_of(db) == {"a": {"odd": " spaced "}}
    assert inquest_json("export", "--label", "odd= spaced ", *db)["exported"] == 1
