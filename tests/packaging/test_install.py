"""The package and `cmake --install` each give a whole inquest that works away from the checkout."""

import gzip
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support import INQUEST, ROOT, SANITIZED, inquest, run

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitized build is not for installing")
NOBODY = 65534


@pytest.fixture(scope="module")
def folder():
    """Unlike pytest's own, another user can enter it."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.fixture(scope="module")
def package(folder):
    run("cpack", "--config", INQUEST.parent / "CPackConfig.cmake", "-B", folder / "package")
    return next((folder / "package").glob("*.deb"))


@pytest.fixture(scope="module", params=["package", "cmake"])
def prefix(request, folder):
    if request.param == "package":
        run("dpkg-deb", "--extract", request.getfixturevalue("package"), folder / "root")
        return folder / "root" / "usr"
    run("cmake", "--install", INQUEST.parent, "--prefix", folder / "prefix")
    return folder / "prefix"


def test_the_package_depends_on_each_library_that_the_program_loads(package):
    depends = set(re.findall(r"(?:^|, )([^ ,\n]+)", run("dpkg-deb", "--field", package, "Depends")))
    needed = re.findall(r"Shared library: \[(.*)\]", run("readelf", "--dynamic", INQUEST))
    assert needed
    for library in needed:
        assert depends & set(re.findall(r"(?m)^([^:]+):", run("dpkg-query", "--search", f"*/{library}"))), library


def test_a_user_who_is_not_root_gets_from_cores_to_clusters(prefix, crash, programs):
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o777)
        for path in (crash("null_read"), programs.crasher()):
            os.chmod(shutil.copy(path, home), 0o644)
        as_user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}

        def installed(*arguments):
            command = [prefix / "bin/inquest", *arguments, "--json"]
            return json.loads(run(*command, cwd=home, env={"HOME": home}, **as_user))

        assert installed("ingest", ".", "--symbols", ".")["added"] == 1
        [cluster] = installed("explain")["clusters"]
        assert (cluster["mechanism"], cluster["site"]) == ("null-dereference", "weight_of")
        installed("report", "-o", "report.html")
        assert "weight_of" in (Path(home) / "report.html").read_text()


def test_each_flag_of_each_command_is_in_its_man_page(prefix):
    for source in (ROOT / "src/cli/commands").glob("*.cpp"):
        name = source.stem.replace("_", "-")
        page = gzip.decompress((prefix / f"share/man/man1/inquest-{name}.1.gz").read_bytes()).decode()
        for flag in re.findall(r"(?m)^  (--[\w-]+)", inquest(name, "--help").stdout):
            assert flag.replace("-", "\\-") in page, (name, flag)


def test_the_units_start_commands_that_exist(prefix):
    units = list((prefix / "lib/systemd/system").glob("*.service"))
    assert len(units) == 2
    for unit in units:
        command, *arguments = re.search(r"(?m)^ExecStart=\S*inquest (.*)", unit.read_text())[1].split()
        help_text = inquest(command, "--help").stdout
        assert all(word.split("=")[0] in help_text for word in arguments if word.startswith("--"))


@pytest.mark.parametrize("typed, offered", [
    ("inquest redi", "rediagnose"), ("inquest --json redi", "rediagnose"), ("inquest symbols ad", "add"),
    ("inquest locate --no-c", "--no-callers"), ("inquest stacks --by fun", "function")])
def test_bash_and_fish_complete_commands_and_flags(prefix, typed, offered):
    bash = 'source "$0"; COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _inquest; echo "${COMPREPLY[@]}"'
    assert run("bash", "-c", bash, prefix / "share/bash-completion/completions/inquest", typed).split() == [offered]
    fish = f"source {prefix}/share/fish/vendor_completions.d/inquest.fish; complete --do-complete '{typed}'"
    assert run("fish", "--no-config", "-c", fish).split()[0] == offered


def test_zsh_can_read_its_completions(prefix):
    script = prefix / "share/zsh/vendor-completions/_inquest"
    assert script.read_text().startswith("#compdef inquest")
    assert subprocess.run(["zsh", "-n", script]).returncode == 0
