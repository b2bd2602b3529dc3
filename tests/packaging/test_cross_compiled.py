"""The archive of scripts/package-aarch64 gives this build's answers under qemu."""

import json

import pytest

from demo.fleet import BAD_HOST
from tests.support import ROOT, inquest_json, run


@pytest.fixture(scope="module")
def emulated(tmp_path_factory):
    archive = max(ROOT.glob("build/aarch64/inquest-*.tar.zst"), default=None)
    if not archive:
        pytest.skip("run scripts/package-aarch64")
    folder = tmp_path_factory.mktemp("aarch64")
    run("tar", "-xf", archive, "--strip-components=1", "-C", folder)
    # qemu-user cannot follow the launcher's exec, so this starts the loader as the launcher would.
    libraries = folder / "lib/inquest"
    start = ["qemu-aarch64", libraries / "inquest", "--library-path", libraries, libraries / "program"]
    return lambda *arguments: json.loads(run(*start, *arguments, "--json"))


@pytest.mark.parametrize("mode", ["null_read", "double_free", "skewed_pops", "uncaught_error"])
def test_one_core(emulated, crash, mode):
    core = crash(mode)
    assert emulated("show", core, "--variables") == inquest_json("show", core, "--variables")
    assert emulated("stacks", core) == inquest_json("stacks", core)


def test_the_demos_cores_to_their_causes(emulated, fleet, tmp_path):
    folder, crashes = fleet
    clusters = []
    for number, program in enumerate([emulated, inquest_json]):
        store = ["--db", tmp_path / f"{number}.db"]
        assert program("ingest", folder / "cores", "--path-pattern", "{region}/{host}/*", "--labels",
                       folder / "labels.csv", *store)["added"] == len(crashes)
        assert [host["host"] for host in program("explain", *store)["suspect_hosts"]] == [BAD_HOST]
        clusters.append(program("clusters", *store)["clusters"])
    assert clusters[0] == clusters[1]
