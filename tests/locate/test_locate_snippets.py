"""Pastes from real debuggers give their bytes or instructions, however they were saved."""

import json
import re

import pytest

from tests.support import inquest_json

SAVED_AS = {
    "unchanged": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "byte-order-mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-be"),
    "single-spaces": lambda text: re.sub(r"[ \t]+", " ", text).encode(),
    "tabs": lambda text: re.sub(r" {2,}", "\t", text).encode(),
    "no-break-spaces": lambda text: text.replace(" ", "\xa0").encode(),
    "no-break-spaces-1252": lambda text: text.replace(" ", "\xa0").encode("cp1252"),
    "double-spaced": lambda text: text.replace("\n", "  \n\n").encode(),
    "coloured": lambda text: re.sub(r"\w+", "\033[34m\\g<0>\033[m", text).encode(),
    "quoted": lambda text: re.sub(r"(?m)^", "> ", text).encode(),
}


@pytest.fixture
def read(programs):
    small = programs.build("locate_ledger.cpp", "-c")
    return lambda paste: inquest_json("locate", "-", "--in", small, input=paste, status=None)


@pytest.mark.parametrize("form", SAVED_AS)
def test_samples(samples, read, form):
    folder = samples / "snippets"
    expectations = json.loads((folder / "expected.json").read_text())["files"]
    assert set(expectations) == {path.name for path in folder.glob("*.txt")}
    for name, expected in expectations.items():
        runs = read(SAVED_AS[form]((folder / name).read_text()))["runs"]
        first = runs[0]
        assert [(run["address"], run["bytes"]) for run in runs if run["bytes"]] == [
            (run.get("address"), run["bytes"]) for run in expected["runs"]], name
        assert len(first["instructions"]) == expected.get("instruction_count", 0), name
        if "marked_address" in expected:
            assert hex(int(first["address"], 16) + first["marked_byte"]) == expected["marked_address"], name
        else:
            assert [run["marked_byte"] for run in runs] == [run.get("marked_byte") for run in expected["runs"]], name
        if not expected["runs"]:
            assert first["address"] == expected["first_address"], name
            assert [each["length"] for each in first["instructions"]] == expected["instruction_lengths"] + [None], name


@pytest.mark.parametrize("paste, expected", [
    ("00401000 03 C1 add eax,ecx\n00401002 48 dec eax", ["03c148"]),
    ("00401000 d8c1 fadd st,st(1)", ["d8c1"]),
    ("00401000 fadd st,st(1)\n00401002 dec eax", [None]),
    ("0019ff10 77e89b01 00000000 kernel32!Wait+0x1\n00401000 8bec mov ebp,esp", ["8bec"]),
    ("  401000:\t48 b8 01 02 03 04 05 \tmovabs $0x807060504030201,%rax\n  401007:\t06 07 08", ["48b80102030405060708"]),
    ("  401000:\t55 \tpush %rbp\n  401020:\tc3 \tret", ["55", "c3"]),
    ("00401000  55 8b ec 83 ec 10 53 56-57 8b 7d 08 33 db 3b fb  U.....SVW.}.3.;.",
     ["558bec83ec105356578b7d0833db3bfb"]),
    ("8d 4c ?? 04\n0a 00", ["8d4c??040a00"]),
])
def test_addresses_and_mnemonics_are_not_bytes(read, paste, expected):
    assert [run["bytes"] for run in read(paste.encode())["runs"]] == expected


@pytest.mark.parametrize("paste, cause", [
    ("", "empty"), ("77e89b01", "could be an address"), ("add dec", "'add' is not a byte"), ("?? ??", "no known byte"),
    ("90 " * 70_000, "longer than"), ("x" * (5 << 20), "-: "),
    ("0x4010 as:=a 1s:x0=\n0x4014 as:=a 1s:x0=", "is not a byte"),
], ids=lambda value: value[:20])
def test_what_is_no_snippet_is_refused(read, paste, cause):
    assert cause in read(paste.encode())["error"]
