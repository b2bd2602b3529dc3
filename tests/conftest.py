import os
from pathlib import Path

import pytest

from demo.cores import collect_core, kernel_writes_cores_here
from demo.fleet import make_fleet
from tests.support import Programs, inquest_json

pytest.register_assert_rewrite("tests.support.same_answers")

# These start first, so that no worker is left alone with one of them at the end.
SLOW_FILES = ["test_other_cpus", "test_hardware", "test_mechanism_matrix", "test_lua", "test_known_origins",
              "test_study_simulated", "test_locate_random_runs", "test_limits", "test_damage", "test_web",
              "test_working_day", "test_portable"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With --dist loadgroup, one worker runs a whole file, so that its fixtures are made once. A file whose tests have
    their own xdist_group marks is split by those instead."""
    items.sort(key=lambda item: item.path.stem not in SLOW_FILES)
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.fixture(scope="session", autouse=True)
def own_stores(tmp_path_factory):
    """Keeps the developer's symbols and caches out of the tests, and the tests' out of theirs."""
    folder = tmp_path_factory.mktemp("home")
    os.environ["INQUEST_SYMBOL_STORE"] = str(folder / "symbols")
    os.environ["INQUEST_CACHE"] = str(folder / "cache")


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    return Programs(tmp_path_factory.mktemp("programs"))


@pytest.fixture(scope="session")
def kernel_cores():
    if not kernel_writes_cores_here():
        pytest.skip("this machine's core_pattern or core limit prevents the tests from getting cores")


@pytest.fixture(scope="session")
def fleet(tmp_path_factory):
    """The demo's folder, which tests only read, and its crashes."""
    folder = tmp_path_factory.mktemp("fleet")
    return folder, make_fleet(folder, use_gcore=not kernel_writes_cores_here())


@pytest.fixture
def crash(kernel_cores, programs, tmp_path):
    """Crashes tests/programs/crasher.cpp, or `program`, and gives the core's path."""

    def run(mode, handler="none", thread="main", program=None, name=None, **options):
        core = tmp_path / (name or f"{mode}.{handler}.{thread}.core")
        return collect_core([program or programs.crasher(), mode, handler, thread], core, **options)

    return run


@pytest.fixture
def show(crash):
    return lambda *arguments, **options: inquest_json("show", crash(*arguments, **options))


@pytest.fixture
def db(tmp_path):
    return ["--db", tmp_path / "cases.db"]


@pytest.fixture(scope="session")
def samples():
    folder = Path(__file__).resolve().parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("the public samples in ../shared are not here")
    return folder
