"""Every encoding, CSV form and time that the docs promise, read through the program."""

import json

import pytest

from tests.support import inquest, inquest_json
from tests.support.storing import case, exported, labels_of, put
from tests.support.wrappers import apport_report

ENCODINGS = {
    "UTF-8": lambda text: text.encode(),
    "UTF-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16LE with a mark": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16BE with a mark": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "UTF-16LE": lambda text: text.encode("utf-16-le"),
    "Windows-1252": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
}
THREAD = (
    "Thread {0} (Thread 0x7f00 (LWP {0})):\n"
    '#0  0x0000555500001000 in {1} (name=0x5555 "{2}") at main.cpp:4\n'
    "#1  0x0000555500002000 in main () at main.cpp:9\n\n"
)


@pytest.fixture
def store(tmp_path):
    flags = ["--db", tmp_path / "store.db"]
    put(flags, [case(f"c{n}", labels={"host": f"h{n}"}) for n in range(3)])
    return flags


@pytest.fixture
def label(store, tmp_path):
    def run(content, status=0):
        (tmp_path / "labels.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return inquest_json("label", "--labels", tmp_path / "labels.csv", *store, status=status)

    return run


def values(store, key):
    return [labels.get(key) for labels in labels_of(store).values()]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_short_csv_in_each_encoding(label, store, encoding):
    for name in ("Zürich", "São Paulo", "L’Aquila 5 €"):
        assert label(ENCODINGS[encoding](f"host,site\nh0,{name}\n"))["warnings"] == []
        assert values(store, "site") == [name, None, None]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_log_whose_first_accent_comes_late(encoding):
    log = THREAD.format(1, "work", "x" * 2_000_000) + THREAD.format(2, "größe", "")
    result = inquest("stacks", "-", input=ENCODINGS[encoding](log))
    assert "größe" in result.stdout and result.stderr == ""


def test_raw_bytes_in_a_log_do_not_garble_its_utf8():
    log = THREAD.format(1, "work", "\x90\xff\x01\0\x81").encode("latin-1") + THREAD.format(2, "größe", "").encode()
    assert "größe" in inquest("stacks", "-", input=log).stdout


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_documented_table_forms(label, store, separator, line_end):
    lines = ["Racks of March", "", "Rack,HOST", "r0,h0", "", '# a comment with a " in it', "#", "r1,h1", ",", "Total,"]
    [warning] = label(line_end.join(lines).replace(",", separator))["warnings"]
    assert warning.endswith("labels.csv: line 10 is skipped as a total")
    assert values(store, "rack") == ["r0", "r1", None]


@pytest.mark.parametrize(
    "rows, racks, warning",
    [
        ("r0,h0\nsum,h1", ["r0", "sum", None], None),
        ("total,h0\nr1,h1", ["total", "r1", None], None),
        ('"# 4",h0\n#5,h1\n```,h2', ["# 4", "#5", "```"], None),
        ("r0,h0\ntotal,h1", ["r0", None, None], "line 3 is skipped as a total"),
        ("# 4,h0\nr1,h1\n# 6,h2", [None, "r1", None], "lines 2 and 4 are skipped as commented out"),
        ('# old,"h0\nr1,h1\nr2",h2', [None, "r1", 'r2"'], "line 2 is skipped as commented out"),
        ("r0,h0\nrack,host\nr1,h1", ["r0", "r1", None], "line 3 is skipped for repeating the header"),
    ],
)
def test_no_row_is_dropped_without_a_warning(label, store, rows, racks, warning):
    warnings = label(f"rack,host\n{rows}\n")["warnings"]
    assert values(store, "rack") == racks
    assert [warning in text for text in warnings] == ([True] if warning else [])


def test_only_the_time_column_of_a_label_file_holds_times(label, store):
    label("host,from,time\nh0,25/03/2026,\nh1,Berlin,2026-03-01\n")
    assert values(store, "from") == ["25/03/2026", "Berlin", None]


def test_an_hourly_folder_is_not_a_unix_time(label, store):
    label("host,time\nh0,2026030110\nh1,1772359200\nh2,202603011000\n")
    assert [line["time"] for line in exported(store)] == ["2026-03-01T10:00:00Z"] * 3
    error = label("host,time\nh0,2150030110\n", status=2)["error"]
    assert "line 2" in error and "2150-03-01T10:00:00Z" in error and "@2150030110" in error


def test_a_nul_does_not_truncate_an_error(store):
    line = json.dumps(case("x", time="soon\0er")).encode()
    [failure] = inquest_json("import", "-", *store, input=line, status=None)["failed"]
    assert "'soon\\x00er' is not a time; write it as" in failure["error"]


def test_a_nul_does_not_truncate_a_query(store):
    error = inquest_json("sql", "-", *store, input=b"SELECT id FROM cases\0 WHERE id = 'c1'", status=2)["error"]
    assert "contains a NUL" in error


def test_a_nul_in_a_config_file_is_refused(tmp_path):
    (tmp_path / "collect.conf").write_text(f"# Where cases wait\nspool = {tmp_path}/a\0b\n")
    error = inquest_json("collect", "--config", tmp_path / "collect.conf", "--report-host", status=2)["error"]
    assert "line 2: it contains a NUL" in error and not (tmp_path / "a").exists()


def test_an_apport_report_with_other_line_ends_or_bad_base64(crash):
    core = crash("null_write")
    report = apport_report(core)
    assert inquest_json("show", "-", input=report.replace(b"\n", b"\r\n"))["id"] == inquest_json("show", core)["id"]
    at = report.rindex(b"\nPackage") - 8
    damaged = inquest_json("show", "-", input=report[:at] + b"!" + report[at + 1 :], status=None)
    assert "not base64" in damaged.get("error", "") + str(damaged["warnings"])
