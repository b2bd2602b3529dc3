"""Fixtures for the portable archive and the OCI image, which are built once for all workers. PYTEST_DONT_REWRITE"""

import fcntl
import os
import subprocess

import pytest

from tests.support import INQUEST, PEERS, SANITIZED, run


def peer_folder(name):
    if not (PEERS / name).is_dir():
        pytest.skip(f"run scripts/setup-peers {name}")
    return PEERS / name


def namespaces(*kinds):
    """The start of a command that runs as root in new namespaces of these kinds."""
    command = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), *(f"--{kind}" for kind in kinds)]
    if subprocess.run([*command, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user may not make namespaces")
    return command


def inside(root, *command, user=None):
    """A command line that runs `command` in the folder `root`, to which only /proc is added."""
    (root / "proc").mkdir(exist_ok=True)
    script = 'mount --rbind /proc "$0/proc" && exec /usr/sbin/chroot "$@"'
    as_user = [f"--userspec={user}"] if user and os.geteuid() == 0 else []
    return [*namespaces("mount"), "sh", "-c", script, root, *as_user, root, *command]


@pytest.fixture(scope="session")
def built():
    if SANITIZED:
        pytest.skip("a sanitized build is not for installing")
    with open(INQUEST.parent / "portable.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run("cmake", "--build", INQUEST.parent, "--target", "portable")
    return INQUEST.parent


@pytest.fixture(scope="session")
def archive(built):
    return max(built.glob("inquest-*-linux-*.tar.zst"))


@pytest.fixture(scope="session")
def image(built):
    return max(built.glob("inquest-*.oci.tar"))
