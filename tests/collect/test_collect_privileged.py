"""Nothing from a privileged process's memory leaves the host, whichever way its core arrives."""

import base64
import json
import os
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support import crashing_frames, gdb, inquest, inquest_json, names, run
from tests.support.collecting import host_fixture, imported  # noqa: F401
from tests.support.serving import serving
from tests.support.wrappers import apport_report, compressed, systemd_file

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a set-user-id program for another user")

SECRET = b"hunter2-hunter2"
SECRET_WORD = int.from_bytes(SECRET[:5], "little")
ENVIRONMENT_SECRET = b"swordfish"
AS_USER = ["setpriv", "--reuid=4321", "--regid=4321", "--clear-groups"]
GRANTS = {
    "ordinary": ["true"],
    "set-user-id": ["chmod", "u+s"],
    "set-group-id": ["chmod", "g+s"],
    "AT_SECURE": ["setcap", "cap_net_raw+p"],
}


@pytest.fixture
def shared_folder():
    """Unlike pytest's folders, this one is accessible to other users."""
    with tempfile.TemporaryDirectory() as name:
        if os.statvfs(name).f_flag & os.ST_NOSUID:
            pytest.skip("the temporary folder is mounted nosuid")
        os.chmod(name, 0o777)
        yield Path(name)


@pytest.fixture
def core_of(kernel_cores, programs, shared_folder):
    def make(grant, mode="message", prefix=AS_USER, flags=()):
        folder = Path(tempfile.mkdtemp(dir=shared_folder))
        folder.chmod(0o777)
        program = shutil.copy(programs.build("privileged.cpp", "-static", *flags), folder / "login")
        if not shutil.which(GRANTS[grant][0]):
            pytest.skip(f"{GRANTS[grant][0]} is not installed")
        run(*GRANTS[grant], program)
        subprocess.run(
            ["prlimit", "--core=unlimited", *prefix, program, mode],
            cwd=folder,
            env=os.environ | {"TOKEN": ENVIRONMENT_SECRET.decode()},
            capture_output=True,
            timeout=100,
        )
        (core,) = folder.glob("core*")
        return core

    return make


def leaks(line):
    """The secrets that are in a spooled or exported line, including its packed parts."""
    case = json.loads(line)
    content = line.encode()
    for part in "derived", "observed":
        content += subprocess.check_output(["zstd", "-dc"], input=base64.b64decode(case[part]))
    forms = [SECRET[:5], ENVIRONMENT_SECRET, f"{SECRET_WORD:x}".encode(), struct.pack(">Q", SECRET_WORD)]
    return [form for form in forms if form in content]


def collect_piped(host, core, *flags):
    (crash,) = host.collect("--env-label", "TOKEN", *flags, core=core)["crashes"]
    (line,) = [path.read_text() for path in host.files("outbox") if crash["id"] in path.name]
    return crash, line


def assert_private(host, core, reason, *flags):
    crash, line = collect_piped(host, core, *flags)
    assert leaks(line) == [] and reason in json.loads(line)["summary"]
    assert crash["core"] is None and list(host.spool.glob("cores/*")) == []


@pytest.mark.parametrize("mode", ["message", "pointer", "jump"])
def test_the_same_crash_without_privileges_does_send_its_secrets(host, core_of, mode):
    crash, line = collect_piped(host, core_of("ordinary", mode))
    assert {SECRET[:5], ENVIRONMENT_SECRET} <= set(leaks(line)) and crash["core"]
    assert mode == "message" or f"{SECRET_WORD:x}".encode() in leaks(line)


@pytest.mark.parametrize("mode", ["message", "pointer", "jump"])
@pytest.mark.parametrize("grant", ["set-user-id", "set-group-id", "AT_SECURE"])
def test_a_piped_core_shows_its_privileges_even_in_dump_mode_1(host, core_of, grant, mode):
    assert_private(host, core_of(grant, mode), grant, "--dump-mode", 1)


def test_dump_mode_2_withholds_the_same(host, core_of):
    assert_private(host, core_of("ordinary"), "dump mode 2", "--dump-mode", 2)


def test_watched_files_send_the_diagnosis_and_no_secret(host, core_of, db):
    folder = host.folder / "watched"
    cores = [core_of("set-user-id") for _ in range(3)]
    systemd_file(cores[0], folder)
    (folder / "_usr_bin_login.0.crash").write_bytes(apport_report(cores[1]))
    shutil.copy(cores[2], folder / "core")
    with serving(db) as server:
        assert host.flush(server.url, "--watch", folder, "--env-label", "TOKEN")["sent"] == 3
    lines = inquest("export", *db).stdout.splitlines()
    assert [leaks(line) for line in lines] == [[], [], []]
    for core in cores:
        whole = inquest_json("show", core)
        sent = inquest_json("show", whole["id"], *db)
        assert (sent["mechanism"], sent["cluster"]) == ("uncaught-exception", whole["cluster"])
        assert names(crashing_frames(sent)) == names(crashing_frames(whole))


def test_a_change_of_user_is_private_unless_the_kernel_says_that_the_process_allowed_dumps(host, core_of):
    assert_private(host, core_of("ordinary", "setuid", prefix=[]), "changed its user")
    crash, line = collect_piped(host, core_of("ordinary", "setuid", prefix=[]), "--dump-mode", 1)
    assert crash["core"] and SECRET[:5] in leaks(line)


def test_a_32_bit_core_has_16_bit_ids(host, core_of):
    assert_private(host, core_of("ordinary", "setuid", prefix=[], flags=["-m32"]), "changed its user")
    large_ids = ["setpriv", "--reuid=100000", "--regid=100001", "--clear-groups"]
    assert collect_piped(host, core_of("ordinary", prefix=large_ids, flags=["-m32"]))[0]["core"]


@pytest.mark.parametrize("damage", ["truncated", "no auxiliary vector", "no process information"])
def test_a_core_that_cannot_tell_is_private(host, core_of, damage):
    core = core_of("ordinary")
    data = bytearray(core.read_bytes())
    note_type = 3 if damage == "no process information" else 6
    at = data.index(struct.pack("<I", note_type) + b"CORE\0")
    if damage == "truncated":
        del data[at + 40 :]
    else:
        data[at] = 0x77
    core.write_bytes(data)
    assert_private(host, core, "does not show")


@pytest.mark.parametrize("grant", ["ordinary", "set-user-id"])
def test_the_notes_at_the_end_of_a_core_from_gcore_are_found(host, programs, shared_folder, db, grant):
    program = shutil.copy(programs.build("privileged.cpp", "-static"), shared_folder / "login")
    os.chown(program, 4321, 4321)
    run(*GRANTS[grant], program)
    core = shared_folder / "core"
    gdb("-ex", "run", "-ex", f"gcore {core}", "--args", program, "message")
    core.write_bytes(compressed(core.read_bytes()))
    crash, line = collect_piped(host, core)
    assert bool(leaks(line)) == bool(crash["core"]) == (grant == "ordinary")
    assert imported(host, db)[0]["mechanism"] == "uncaught-exception"
