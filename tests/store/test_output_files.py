"""An output file is replaced only when the new content is complete, also through symbolic links."""

import os
import resource
import signal
import stat
import subprocess

import pytest

from tests.support import INQUEST, PATIENCE, inquest
from tests.support.storing import case, put


@pytest.fixture
def store(tmp_path):
    flags = ["--db", tmp_path / "store.db"]
    put(flags, [case(n, message="x" * 1000) for n in range(200)])
    return flags


@pytest.fixture
def folder(tmp_path):
    """`link` and `chain` lead to kept/old, and `dangling` to kept/new."""
    folder = tmp_path / "out"
    (folder / "kept").mkdir(parents=True)
    (folder / "kept/old").write_text("old")
    (folder / "kept/old").chmod(0o660)
    (folder / "link").symlink_to("kept/old")
    (folder / "kept/up").symlink_to("../link")
    (folder / "chain").symlink_to(folder / "kept/up")
    (folder / "dangling").symlink_to("kept/new")
    return folder


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))


@pytest.mark.parametrize("command", ["export", "report"])
@pytest.mark.parametrize("name", ["kept/old", "link", "chain", "dangling"])
def test_a_failed_write_changes_nothing(store, folder, command, name):
    before = sorted(folder.rglob("*"))
    error = inquest(command, "-o", folder / name, *store, status=2, preexec_fn=limit_file_size).stderr
    assert f"{name}: File too large" in error
    assert (folder / "kept/old").read_text() == "old" and sorted(folder.rglob("*")) == before


@pytest.mark.parametrize("name, target", [("link", "old"), ("chain", "old"), ("dangling", "new")])
def test_a_link_stays_a_link_and_the_file_keeps_its_mode(store, folder, name, target):
    inquest("export", "-o", name, *store, cwd=folder, umask=0o027)
    written = folder / "kept" / target
    assert (folder / name).is_symlink() and written.read_text() == inquest("export", *store).stdout
    assert stat.S_IMODE(written.stat().st_mode) == {"old": 0o660, "new": 0o640}[target]


def test_a_loop_of_links_is_an_error(store, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    assert "loop: Too many levels" in inquest("export", "-o", tmp_path / "loop", *store, status=2).stderr


def test_descriptors_pipes_and_devices_are_written_directly(store, tmp_path):
    expected = inquest("export", *store).stdout
    assert inquest("export", "-o", "/dev/stdout", *store).stdout.startswith(expected)
    with open(tmp_path / "redirected", "w+") as file:
        inquest("export", "-o", f"/dev/fd/{file.fileno()}", *store, pass_fds=[file.fileno()])
        assert file.read() == expected
    (tmp_path / "null").symlink_to("/dev/null")
    inquest("export", "-o", tmp_path / "null", *store)
    assert (tmp_path / "null").is_char_device()
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen([INQUEST, "export", "-o", tmp_path / "pipe", *store], stdout=subprocess.DEVNULL) as writer:
        assert (tmp_path / "pipe").read_text() == expected and writer.wait(PATIENCE) == 0
