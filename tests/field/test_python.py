"""Python's frames, against pystack's and against the interpreter's own traceback."""

import re

import pytest

from tests.field.catalogue import PYTHONS, run_python
from tests.field.workshop import peer
from tests.support import inquest, inquest_json, run


def python_frames(frames):
    return [(frame["file"], frame["line"], frame["function"]) for frame in frames if frame["language"] == "python"]


@pytest.mark.parametrize("version", [None, *PYTHONS])
def test_the_frames_are_the_interpreters_own(crash_in_the_field, version, tmp_path):
    crashed = crash_in_the_field(lambda shop: run_python(shop, version, "größe_表"))
    threads = inquest_json("show", crashed.core)["threads"]
    printed = [
        [(file, int(line), name.encode().decode("unicode_escape"))
         for file, line, name in re.findall(r'File "(.*)", line (\d+) in (.*)', block)]
        for block in crashed.log.read_text().split("(most recent call first)")[1:]
    ]
    assert sorted(python_frames(thread["frames"]) for thread in threads) == sorted(filter(None, printed))

    # Each call from C into Python shows between the machine frames.
    languages = "".join(frame["language"][0] for frame in threads[0]["frames"])
    assert re.fullmatch("(n+p+){4,}n+", languages)
    groups = inquest_json("stacks", crashed.core)["stacks"]
    assert {tuple(python_frames(group["frames"])) for group in groups} == set(map(tuple, filter(None, printed)))
    inquest("stacks", crashed.core, "--save", tmp_path / "saved")
    saved = inquest_json("stacks", tmp_path / "saved")["stacks"]
    assert [python_frames(group["frames"]) for group in saved] == [python_frames(group["frames"]) for group in groups]


@pytest.mark.parametrize("version", [None, *PYTHONS])
def test_the_frames_are_pystacks(crash_in_the_field, version):
    pystack = crash_in_the_field(lambda _: peer("pystack")) / "bin/pystack"
    core = crash_in_the_field(lambda shop: run_python(shop, version, "nested")).core
    case = inquest_json("show", core)
    program = next(module["path"] for module in case["modules"] if module["name"].startswith("python3"))
    expected = {
        int(block.split()[0]): [(file, int(line), name)
                                for file, line, name in re.findall(r'File "(.*)", line (\d+), in (.*)', block)][::-1]
        for block in run(pystack, "core", core, program, "--no-color").split("Traceback for thread ")[1:]
    }
    assert {thread["id"]: python_frames(thread["frames"]) for thread in case["threads"]} == expected
