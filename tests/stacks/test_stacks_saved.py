"""Saved stacks keep their text, however the lines travel."""

import gzip
import json
import lzma
import re

import pytest

from tests.support import ROOT, inquest, inquest_json

WRAPPINGS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "pdsh": lambda text: re.sub("(?m)^(?=.)", "node07: ", text).encode(),
    "time stamp and rank": lambda text: re.sub("(?m)^(?=.)", "2026-03-01T10:00:00Z [1,3]<stdout>:", text).encode(),
    "coloured prefix": lambda text: re.sub("(?m)^(.+)", "\033[36mweb-1 |\033[0m \\1\033[0m", text).encode(),
    "prefix with a no-break space": lambda text: re.sub("(?m)^(?=.)", "node07:\xa0", text).encode(),
    "after a pager prompt": lambda text: ("--Type <RET> for more--" + text).encode(),
    "among other output": lambda text: f"starting\n--Type <RET> for more--c\n{text}done\n".encode(),
}
AWKWARD_NAME = "a--Type <RET> for more--b\xa0c \033[1m \r é"
HIGH_ADDRESS = 0xFFFFFFFFFF600400


def answers(data):
    result = inquest_json("stacks", "-", input=data)
    return {key: result[key] for key in ("threads", "stacks", "deadlocks", "locks", "warnings")}


def saved_line(**changes):
    process = {"label": "a", "host": "h", "rank": None, "stacks": [[0]], "threads": [[1, 0, "", "", None]], "waits": [],
               "frames": [[HIGH_ADDRESS, AWKWARD_NAME, "m", 16, "a.c", 2, False, ""]]}
    return f"inquest-stacks 1 {json.dumps(process | changes)}\n".encode()


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_names_and_addresses_survive_saving(wrapping):
    saved = inquest("stacks", "-", "--save", input=saved_line()).stdout
    assert "--Type <RET>" in saved
    [frame] = answers(WRAPPINGS[wrapping](saved))["stacks"][0]["frames"]
    assert (frame["function"], frame["address"]) == (AWKWARD_NAME, hex(HIGH_ADDRESS))


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/released/*/saved.stacks.xz")), ids=lambda p: p.parent.name)
def test_released_files_are_read_in_every_wrapping(path):
    saved = lzma.decompress(path.read_bytes())
    expected = answers(saved)
    assert expected["deadlocks"]
    assert answers(inquest("stacks", "-", "--save", input=saved).stdout.encode()) == expected
    assert answers(saved.decode().replace(" ", "\xa0").encode()) == expected
    for name, wrap in WRAPPINGS.items():
        assert answers(wrap(saved.decode())) == expected, name


@pytest.mark.parametrize("changes", [
    {"stacks": [[1]]}, {"stacks": [[-1]]}, {"stacks": [[0.5]]}, {"threads": [[1, 0]]}, {"label": 1}, {"waits": None},
    {"frames": [["16", "f", "m", 16, "a.c", 2, False, ""]]}, {"frames": [[16, "f", "m", 16, "a.c", 2**40, False, ""]]},
])
def test_damaged_line_is_refused(changes):
    assert "damaged" in inquest_json("stacks", "-", input=saved_line(**changes), status=2)["error"]


def test_fields_from_a_newer_version_are_ignored():
    assert answers(saved_line(threads=[[1, 0, "", "", None, "new"]], new={})) == answers(saved_line())
