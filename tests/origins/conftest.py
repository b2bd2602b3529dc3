import pytest

from demo.cores import collect_core
from tests.origins.known_origins import build


@pytest.fixture
def order_crash(kernel_cores, programs, tmp_path):
    """Crashes tests/programs/origins.cpp, and gives the core's path."""

    def run(function, spoiled="nothing", flags=(), program=None):
        program = program or build(programs, "g++", *flags)
        return collect_core([program, function, spoiled], tmp_path / f"{function}.{spoiled}.core")

    return run
