"""Each dialect's example gives its stacks and its crash, however a logger has wrapped it."""

import os

import pytest

from tests.support import ROOT, inquest_json
from tests.support.dialects import EXAMPLES, IPS_REPORT, WRAPPINGS, each_line


def test_every_dialect_has_an_example():
    dialects = sorted(path.stem for path in (ROOT / "src" / "logs" / "dialects").glob("*.cpp"))
    assert [example.name for example in EXAMPLES] == dialects


def stacks_of(text):
    result = inquest_json("stacks", "-", input=text.encode(), status=None)
    stacks = [[frame["function"] for frame in stack["frames"]] for stack in result.get("stacks", [])]
    return sorted(stacks, key=str), [w for w in result.get("warnings", []) if "already listed" not in w]


def crash_of(text, fields):
    shown = inquest_json("show", "-", input=text.encode(), status=None, env={**os.environ, "TZ": "UTC"})
    if "error" in shown:
        return None
    assert not [warning for warning in shown["warnings"] if "crashes" in warning or "like a frame" in warning]
    shown["labels"] = {key: shown["labels"].get(key) for key in fields.get("labels", [])}
    return {field: shown[field] for field in fields}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_dialect(example):
    stacks = {name: stacks_of(wrap(example.text)) for name, wrap in WRAPPINGS.items()}
    crashes = {name: crash_of(wrap(example.text), example.crash or {}) for name, wrap in WRAPPINGS.items()}
    assert {name: got for name, got in stacks.items() if got != (sorted(example.stacks or [], key=str), [])} == {}
    assert {name: got for name, got in crashes.items() if got != example.crash} == {}


@pytest.mark.parametrize("name", ["backtrace_symbols", "go", "sanitizer", "windbg"])
def test_a_counter_in_the_prefix_does_not_split_a_stack(name):
    [example] = [example for example in EXAMPLES if example.name == name]
    text = each_line(lambda n, line: f"<step {n // 2 + 100}> ~ {line}")(example.text)
    assert stacks_of(text) == (sorted(example.stacks, key=str), [])


@pytest.mark.parametrize("between", ["", "restarting\n", "caught signal 11\n"])
@pytest.mark.parametrize("load_address", ["55581581c", "56000000a"])
def test_traces_without_names_that_follow_each_other(between, load_address):
    trace = ("./tide(+0x121d)[0x55581581c21d]\n./tide(+0x1588)[0x55581581c588]\n"
             "/lib/libc.so.6(+0x891f5)[0x7f93828891f5]\n")
    result = inquest_json("stacks", "-", input=(trace + between + trace.replace("55581581c", load_address)).encode())
    assert (result["threads"], result["unique"]) == (2, 1)


def test_the_json_form_of_a_macos_report():
    expected = {"program": "Tunes", "pid": 4902, "mechanism": "null-dereference", "site": "Mixer::pull"}
    assert (stacks_of(IPS_REPORT), crash_of(IPS_REPORT, expected)) == (([["Mixer::pull(int)", None]], []), expected)
