"""Origins and variables from DWARF in which bytes have been changed at random."""

import random
import re
import shutil
from pathlib import Path

import pytest

from demo.cores import collect_core
from tests.support import FULL, inquest, run


@pytest.mark.parametrize("source, arguments",
                         [("variables.cpp", ["types"]), ("origins.cpp", ["vector_loop", "contact"])])
def test_damaged_dwarf_still_gives_the_mechanism(kernel_cores, programs, tmp_path, source, arguments):
    program = programs.build(source)
    damaged = shutil.copy(program, tmp_path)
    core = collect_core([damaged, *arguments], tmp_path / "core")
    sections = [(int(start, 16), int(size, 16)) for start, size in re.findall(
        r"\.debug_(?:info|loclists) +PROGBITS +\w+ (\w+) (\w+)", run("readelf", "-SW", program))]
    chance = random.Random(1)
    for _ in range(300 if FULL else 30):
        content = bytearray(program.read_bytes())
        for start, size in sections:
            for _ in range(chance.choice([1, 30, size // 300])):
                content[start + chance.randrange(size)] = chance.choice([0, 1, 0xff, chance.randrange(256)])
        Path(damaged).write_bytes(content)
        assert "null-dereference" in inquest("show", "--variables", core).stdout
