"""The cache of what large debug files said: it never changes an answer, whatever state it is in."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import crashing_frames, inquest_json


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("INQUEST_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def core(crash):
    """It dies inside the C library, whose debug file is large and compressed."""
    return crash("double_free")


@pytest.fixture
def uncached(core):
    case = inquest_json("show", core, env={**os.environ, "INQUEST_CACHE": ""})
    if not crashing_frames(case)[0]["line"]:
        pytest.skip("the C library's debug file is not installed")
    return case


def test_first_and_later_runs_agree(cache, core, uncached):
    assert not cache.exists()
    assert inquest_json("show", core) == uncached
    sizes = {path: path.stat().st_size for path in cache.iterdir()}
    assert {path.suffix for path in sizes if path.name != "inquest-locks"} == {".dwarf3", ".names"}
    assert inquest_json("show", core) == uncached
    assert {path: path.stat().st_size for path in cache.iterdir()} == sizes


@pytest.mark.parametrize("damage", [lambda content: content[: len(content) // 2], lambda content: bytes(len(content))])
def test_damaged_entries_are_made_again(cache, core, uncached, damage):
    inquest_json("show", core)
    sizes = {path: path.stat().st_size for path in cache.iterdir()}
    for path in sizes:
        path.write_bytes(damage(path.read_bytes()))
    assert inquest_json("show", core) == uncached
    assert {path: path.stat().st_size for path in cache.iterdir()} == sizes


def test_unusable_folder_costs_nothing(cache, core, uncached):
    cache.write_text("a file")
    assert inquest_json("show", core) == uncached


def test_only_its_own_oldest_entries_make_room(cache, core, uncached):
    cache.mkdir()
    for age, name in enumerate(["inquest-cached-new.dwarf", "inquest-cached-old.dwarf", "someone-elses"]):
        with open(cache / name, "w") as sparse:
            sparse.truncate(3 << 30)
        os.utime(cache / name, (0, 1000 - age))
    assert inquest_json("show", core) == uncached
    assert {"inquest-cached-new.dwarf", "someone-elses"} <= {path.name for path in cache.iterdir()}
    assert not (cache / "inquest-cached-old.dwarf").exists()


def test_processes_that_start_together_agree(cache, core, uncached):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: inquest_json("show", core), range(4))) == [uncached] * 4
    assert not list(cache.glob("*.tmp"))
