"""One crash gives the same case wherever its code is found, and none is named from another build."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time

import pytest

from demo.cores import collect_core
from tests.support import INQUEST, crashing_frames, inquest, inquest_json, names, run

NAMED = ["post_entry", "balance", "close_books", "main"]


def functions(case):
    return [
        frame["function"] and re.search(r"(\w+)(\(\w*\))?$", frame["function"])[1] for frame in crashing_frames(case)
    ]


def essence(case):
    return case["id"], case["mechanism"], crashing_frames(case)


class Crash:
    """The core of a program that is then taken away; `whole` is its only copy."""

    def __init__(self, built, folder):
        self.folder = folder
        self.path = self.place("bin/ledger")
        shutil.copy(built, self.path)
        self.core = collect_core([self.path], folder / "core")
        self.case = self.show()
        self.build_id = next(module["build_id"] for module in self.case["modules"] if module["name"] == "ledger")
        self.whole = self.path.rename(self.place("whole/ledger"))

    def place(self, relative):
        path = self.folder / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def split(self, binary, debug, *flags):
        binary, debug = self.place(binary), self.place(debug)
        run("objcopy", "--only-keep-debug", *flags, self.whole, debug)
        run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", self.whole, binary)
        return binary, debug

    def show(self, *flags, **options):
        return inquest_json("show", self.core, *flags, **options)

    def is_found(self, *flags):
        return essence(self.show(*flags)) == essence(self.case)


@pytest.fixture
def crashed(kernel_cores, programs, tmp_path, monkeypatch):
    monkeypatch.setenv("INQUEST_SYMBOL_STORE", str(tmp_path / "store"))
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "cache"))
    return lambda *flags, **options: Crash(programs.build("ledger.cpp", *flags, **options), tmp_path)


@pytest.fixture
def ledger(crashed):
    crash = crashed()
    assert functions(crash.case)[:4] == NAMED and not crash.is_found()
    return crash


def test_sysroot_keeps_absolute_links_and_dot_dot_inside(ledger):
    root = ledger.folder / "root"
    ledger.split("root/opt/v2/ledger.real", f"root/debug/{ledger.build_id[:2]}/{ledger.build_id[2:]}.debug")
    ledger.place(f"root{ledger.path.parent}").symlink_to("/opt/v2")
    (root / "opt/v2/ledger").symlink_to("../../../../../opt/v2/ledger.real")
    ledger.place("root/usr/lib/debug/.build-id").symlink_to("/debug")
    assert ledger.is_found("--sysroot", root)

    for target in ledger.whole, "../../../whole/ledger", "ledger":
        (root / "opt/v2/ledger").unlink()
        (root / "opt/v2/ledger").symlink_to(target)
        shutil.rmtree(root / "debug", ignore_errors=True)
        assert functions(ledger.show("--sysroot", root))[0] is None


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("debug", ["{0}/ledger.dbg", "{0}/.debug/ledger.dbg", "/usr/lib/debug{0}/ledger.dbg"])
def test_debug_link(crashed, build_id, debug):
    crash = crashed(f"-Wl,--build-id={build_id}")
    _, debug = crash.split(f"root{crash.path}", "root" + debug.format(crash.path.parent))
    assert crash.is_found("--sysroot", crash.folder / "root")
    if build_id == "none":
        assert "unproven" in crash.case["warnings"][0]
        debug.write_bytes(debug.read_bytes() + b"another checksum")
        assert functions(crash.show("--sysroot", crash.folder / "root"))[0] is None


@pytest.mark.parametrize("compression", ["none", "zlib-gabi", "zlib-gnu", "zstd"])
def test_stripped_with_its_debug_file_in_the_store(ledger, compression):
    _, debug = ledger.split(ledger.path, "out/ledger.debug", f"--compress-debug-sections={compression}")
    assert not ledger.is_found()
    assert inquest_json("symbols", "add", debug)["files"][0]["build_id"] == ledger.build_id
    debug.unlink()
    assert ledger.is_found()


@pytest.mark.parametrize("compression", ["xz", "zstd", "gzip", "none"])
def test_debian_packages(ledger, compression):
    ledger.split("main/usr/bin/ledger", "dbgsym/usr/lib/debug/ledger.debug")
    for name in "main", "dbgsym":
        ledger.place(f"{name}/DEBIAN/control").write_text(f"Package: {name}\nVersion: 1\nArchitecture: all\n")
        ledger.place(f"{name}/usr/share/doc/readme").write_text("no binary")
        run("dpkg-deb", f"-Z{compression}", "-b", ledger.folder / name, ledger.place(f"debs/{name}.deb"))
    result = inquest_json("symbols", "add", ledger.folder / "debs")
    assert ([file["kind"] for file in result["files"]], result["skipped"]) == (["debug", "binary"], 2)
    assert ledger.is_found()
    assert inquest_json("symbols", "add", ledger.folder / "debs")["duplicates"] == 2
    assert "post_entry" in inquest_json("stacks", ledger.core)["stacks"][0]["frames"][0]["function"]


def test_the_store_keeps_the_richer_copy_and_refuses_what_it_cannot_use(ledger, programs):
    stripped, _ = ledger.split("out/ledger", "out/ledger.debug")
    cut = ledger.place("cut")
    cut.write_bytes(ledger.whole.read_bytes()[:5000])
    for path, error in (
        (cut, "truncated"),
        (ledger.core, "neither a binary"),
        (ledger.folder / "absent", "No such file"),
    ):
        assert error in inquest("symbols", "add", path, status=2).stderr
    assert (
        "no build id" in inquest("symbols", "add", programs.build("ledger.cpp", "-Wl,--build-id=none"), status=2).stderr
    )
    assert [inquest_json("symbols", "add", path)["added"] for path in (stripped, ledger.whole, stripped)] == [1, 1, 0]
    assert ledger.is_found()
    assert os.listdir(ledger.folder / "store") == [".build-id"]


@pytest.mark.parametrize("way", ["by build id", "by relative name", "in a sysroot"])
def test_dwz(ledger, way):
    binary, debug = ledger.split(f"root{ledger.path}", f"root{ledger.path}.debug")
    twin = shutil.copy(debug, ledger.place("twin"))
    shared = ledger.place("root/dwz/shared")
    name = {"by relative name": os.path.relpath(shared, debug.parent), "in a sysroot": "/dwz/shared"}.get(way, "/gone")
    run("dwz", "-m", shared, "-M", name, debug, twin)
    if way == "by build id":
        assert not ledger.is_found("--exe", binary)
        inquest("symbols", "add", shared)
    assert ledger.is_found(*(["--sysroot", ledger.folder / "root"] if way == "in a sysroot" else ["--exe", binary]))


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("g++", ["-gsplit-dwarf"]),
        ("g++", ["-gsplit-dwarf", "-gdwarf-4"]),
        ("clang++-19", ["-gsplit-dwarf"]),
        ("clang++-19", ["-gsplit-dwarf", "-gz=zstd", "-fuse-ld=lld-19"]),
        ("g++", ["-gsplit-dwarf", "-Wa,--compress-debug-sections=zstd", "-Wl,--compress-debug-sections=zstd"]),
        ("clang++-19", []),
    ],
)
def test_split_dwarf_and_no_aranges(crashed, compiler, flags):
    crash = crashed(*flags, compiler=compiler)
    assert (".debug_aranges" in run("readelf", "-S", crash.whole)) == (compiler == "g++")
    assert functions(crash.case)[:4] == NAMED
    assert [frame["line"] for frame in crashing_frames(crash.case)[:4]] == [16, 21, 26, 33]


def test_mini_debug_info(ledger):
    stripped, debug = ledger.split(ledger.path, "out/mini")
    run("objcopy", "--strip-debug", debug)
    run("xz", debug)
    assert functions(ledger.show())[0] is None
    run("objcopy", f"--add-section=.gnu_debugdata={debug}.xz", stripped)
    assert functions(ledger.show())[:3] == ["post_entry", "close_books", "main"]


@pytest.mark.parametrize("way", ["path", "--exe", "--sysroot", "--symbols", "debug link", "store"])
def test_another_build_names_nothing(ledger, programs, way):
    other = programs.build("ledger.cpp", "-Wl,--build-id=0xabcdef01")
    key = f"store/.build-id/{ledger.build_id[:2]}/{ledger.build_id[2:]}"
    if way == "debug link":
        ledger.split(ledger.path, "bin/ledger.debug")
    place = {"path": ledger.path, "debug link": "bin/ledger.debug", "store": key}.get(way, f"root{ledger.path}")
    copy = shutil.copy(other, ledger.place(place))
    case = ledger.show(*([way, copy if way == "--exe" else ledger.folder / "root"] if way.startswith("--") else []))
    own = [frame for frame in crashing_frames(case) if frame["module"] == "ledger"]
    assert own and not any(frame["function"] or frame["line"] for frame in own)


def test_a_binary_deleted_while_it_ran_is_found_only_by_build_id(kernel_cores, programs, tmp_path):
    program = shutil.copy(shutil.which("bash"), tmp_path / "shell")
    script = f'rm "$0"; cp "{programs.build("ledger.cpp")}" "$0"; kill -SEGV $$'
    core = collect_core([program, "-c", script, program], tmp_path / "core")
    assert b"shell (deleted)" in core.read_bytes()
    case = inquest_json("show", core)
    assert "is not the build that ran" in case["warnings"][0]
    assert not any(names([frame for frame in crashing_frames(case) if frame["module"] == "shell"]))
    assert "kill_builtin" in names(crashing_frames(inquest_json("show", core, "--symbols", shutil.which("bash"))))


def test_ingest_lists_what_it_lacks_and_rediagnose_makes_up_for_it(ledger, db):
    def lacking():
        builds = inquest_json("ingest", ledger.core, *db)["missing_builds"]
        return [(build["build_id"], build["lacks"], build["cases"]) for build in builds if build["name"] == "ledger"]

    assert lacking() == [(ledger.build_id, "binary", 1)]
    assert re.search(rf"{ledger.build_id} +binary .*bin/ledger", inquest("ingest", ledger.core, *db).stdout)
    binary, debug = ledger.split("out/ledger", "out/ledger.debug")
    inquest("symbols", "add", binary)
    assert lacking() == [(ledger.build_id, "symbols", 1)]
    inquest("symbols", "add", debug)
    assert inquest_json("rediagnose", *db)["changed"] == 1
    assert essence(inquest_json("show", ledger.case["id"], *db)) == essence(ledger.case)
    assert lacking() == []


def test_rediagnose_does_without_a_library_that_holds_no_frame(kernel_cores, programs, db, tmp_path):
    library = shutil.copy(
        programs.build("ledger.cpp", "-shared", "-fPIC", "-Wl,-soname,libidle.so.1"), tmp_path / "idle"
    )
    program = shutil.copy(programs.build("ledger.cpp"), tmp_path / "ledger")
    core = collect_core(["env", f"LD_PRELOAD={library}", program], tmp_path / "core")
    inquest("ingest", core, *db)
    before = inquest_json("show", core)
    library.unlink()
    assert inquest_json("rediagnose", *db)["rediagnosed"] == 1
    assert inquest_json("show", before["id"], *db)["modules"] == before["modules"]
    program.unlink()
    assert inquest_json("rediagnose", *db)["skipped"] == 1


ALONE_WITH_LOOPBACK = """
import fcntl, os, socket, struct, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
print(flush=True)
os.execvp(sys.argv[1], sys.argv[1:])
"""


@contextlib.contextmanager
def debuginfod(folder, build_id):
    """Debian's debuginfod listens on every address, so it gets a network of its own. Gives the way into that."""
    command = [
        "env",
        "-u",
        "DEBUGINFOD_URLS",
        "debuginfod",
        "-d",
        ":memory:",
        "-p",
        "8002",
        "-c",
        "1",
        "-t",
        "1",
        "-F",
        folder,
    ]
    with subprocess.Popen(
        ["unshare", "-rn", sys.executable, "-c", ALONE_WITH_LOOPBACK, *command],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as server:
        try:
            if not server.stdout.readline():
                pytest.skip("this user may not make a network namespace")
            enter = ["nsenter", "-t", str(server.pid), "-U", "-n", "--preserve-credentials"]
            probe = "import sys, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(sys.argv[1], None, 5)"
            for kind in "executable", "debuginfo":
                url = f"http://127.0.0.1:8002/buildid/{build_id}/{kind}"
                deadline = time.monotonic() + 30
                while subprocess.run([*enter, sys.executable, "-c", probe, url], capture_output=True).returncode:
                    assert time.monotonic() < deadline
                    time.sleep(0.2)
            yield enter
        finally:
            server.kill()


def test_debuginfod_is_asked_only_when_wanted_and_past_a_dead_one(ledger, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("DEBUGINFOD_URLS", "http://127.0.0.1:8001 http://127.0.0.1:8002")
    ledger.split("served/ledger", "served/ledger.debug")
    with debuginfod(ledger.folder / "served", ledger.build_id) as enter:
        assert functions(json.loads(run(*enter, INQUEST, "show", ledger.core, "--json")))[0] is None
        assert not (ledger.folder / "cache").exists()
        case = json.loads(run(*enter, INQUEST, "show", ledger.core, "--json", "--debuginfod"))
    assert essence(case) == essence(ledger.case)
    assert len(case["warnings"]) == 1 and "127.0.0.1:8001 failed" in case["warnings"][0]
    monkeypatch.delenv("DEBUGINFOD_URLS")
    assert "names no server" in inquest("show", ledger.core, "--debuginfod", status=2).stderr


def test_a_dead_debuginfod_is_called_once_by_all_workers_together(kernel_cores, programs, db, tmp_path):
    for n in range(4):
        program = shutil.copy(programs.build("ledger.cpp"), tmp_path / f"ledger{n}")
        collect_core([program], tmp_path / "cores" / str(n))
        program.unlink()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{silent.getsockname()[1]}",
            "DEBUGINFOD_TIMEOUT": "1",
            "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"),
            "no_proxy": "*",
        }
        result = inquest_json("ingest", tmp_path / "cores", *db, "--debuginfod", "--jobs", 4, env=os.environ | settings)
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert result["added"] == 4 and "did not answer in time" in result["warnings"][0]


def test_the_store_takes_symbols_for_minidumps(samples, tmp_path, monkeypatch):
    monkeypatch.setenv("INQUEST_SYMBOL_STORE", str(tmp_path / "store"))
    dump, symbols = samples / "minidumps" / "windows-x86-access-violation.dmp", samples / "minidumps" / "symbols"
    expected = crashing_frames(inquest_json("show", dump, "--symbols", symbols))
    assert expected[0]["function"] and crashing_frames(inquest_json("show", dump)) != expected
    added = inquest_json("symbols", "add", symbols)["added"]
    assert crashing_frames(inquest_json("show", dump)) == expected
    assert inquest_json("symbols", "add", symbols)["duplicates"] == added
