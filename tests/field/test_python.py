"""Python's frames, against pystack's and against the interpreter's own traceback."""

import re

import pytest

from demo.cores import collect_core
from tests.field.catalogue import PYTHONS, interpreter, run_python
from tests.field.workshop import peer
from tests.support import inquest, inquest_json, run
from tests.support.cut_cores import cuts_through_the_stack, stack_pointer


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


@pytest.mark.parametrize("version", [None, *PYTHONS])
def test_a_cut_stack_keeps_python_and_machine_frames_in_order(crash_in_the_field, version, tmp_path):
    python = crash_in_the_field(lambda _: interpreter(version))
    core = collect_core([python, "-c", "import os; sorted([1], key=lambda _: os.abort())"], tmp_path / "core")
    known = inquest_json("show", core)

    def places(case):
        return [(frame["address"], frame["function"]) for frame in case["threads"][0]["frames"]]

    for distance, case in cuts_through_the_stack(core, stack_pointer(known), reach=2560, step=64):
        rest = iter(places(known))
        assert all(place in rest for place in places(case)), distance
