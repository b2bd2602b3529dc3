"""The portable archive and the OCI image work with nothing else installed."""

import json
import os
import shutil
import subprocess
import urllib.request

import pytest

from demo.fleet import BAD_HOST
from tests.support import INQUEST, PATIENCE, inquest_json, run
from tests.support.collecting import running
from tests.support.packaged import inside, peer_folder

pytest_plugins = ["tests.support.packaged"]


def unpack(archive, folder):
    folder.mkdir(parents=True)
    run("tar", "-xf", archive, "--strip-components=1", "-C", folder)
    return folder / "bin/inquest"


@pytest.mark.parametrize("system, user", [(None, None), (None, "4321:4321"), ("debian-11", None), ("debian-13", None)])
def test_cores_to_a_report(archive, fleet, tmp_path, system, user):
    root, (folder, crashes) = tmp_path / "root", fleet
    if system:
        run("cp", "-a", peer_folder(system), root)
    unpack(archive, root / "any where")
    work = shutil.copytree(folder, root / "work", copy_function=os.link)
    for name in ("libc.so.6", "libstdc++.so.6", "libgcc_s.so.1", "libunwind.so.8"):
        shutil.copy(f"/usr/lib/x86_64-linux-gnu/{name}", work / "new")
    hosts = sorted({crash.host.name for crash in crashes})
    (work / "dumps.csv").write_text((work / "labels.csv").read_text(), encoding="utf-16")
    (work / "hosts.csv").write_text("host;site\n" + "".join(f"{host};Zürich – Süd\n" for host in hosts), "cp1252")
    run("chmod", "-R", "a+rX", root)
    work.chmod(0o777)

    def portable(*arguments):
        command = inside(root, "/any where/bin/inquest", *arguments, "--db", "/work/db", "--json", user=user)
        return json.loads(run(*command, env={"PATH": os.defpath}))

    added = portable("ingest", "/work/cores", "--path-pattern", "{region}/{host}/*", "--labels", "/work/dumps.csv",
                     "--symbols", "/work/old", "--symbols", "/work/new")["added"]
    assert added == len(crashes)
    portable("label", "--labels", "/work/hosts.csv")
    assert portable("sql", "SELECT DISTINCT value FROM labels WHERE key = 'site'")["rows"] == [["Zürich – Süd"]]
    assert [host["host"] for host in portable("explain")["suspect_hosts"]] == [BAD_HOST]
    portable("report", "-o", "/work/report.html")
    assert "libunwind.so.8" in (work / "report.html").read_text()


def test_through_a_link_it_gives_the_installed_programs_answers(archive, crash, tmp_path):
    program, link = unpack(archive, tmp_path / "p"), tmp_path / "link"
    link.symlink_to(program)
    core = crash("double_free")
    assert json.loads(run(link, "show", core, "--variables", "--json")) == inquest_json("show", core, "--variables")
    printed = subprocess.run([link, "collect", "--spool", "/s", "--print-core-pattern"], capture_output=True, text=True)
    assert f"|{program} collect" in printed.stdout or "characters" in printed.stderr
    assert b"portable" in subprocess.run([link, "show", core, "--debuginfod"], capture_output=True).stderr


def test_each_library_has_its_notice(archive, tmp_path):
    unpack(archive, tmp_path / "p")
    sources = (tmp_path / "p/share/doc/inquest/licenses/SOURCES.txt").read_text()
    for source in ("glibc", "elfutils", "openssl", "icu", "sqlite3", "zydis", "simdjson", "libarchive", "llvm"):
        assert f": {source}" in sources
    assert (tmp_path / "p/share/doc/inquest/licenses/common-licenses/LGPL-3").exists()


def test_the_images_server_takes_a_core_from_the_images_collector(image, crash, programs, tmp_path):
    """umoci checks the image's digests and its JSON as it unpacks it."""
    (tmp_path / "layout").mkdir()
    run("tar", "-xf", image, "-C", tmp_path / "layout")
    tag = "localhost/inquest:" + run(INQUEST, "--version").split()[1]
    run("umoci", "unpack", "--rootless", "--image", f"{tmp_path}/layout:{tag}", tmp_path / "bundle")
    process, root = json.loads((tmp_path / "bundle/config.json").read_text())["process"], tmp_path / "bundle/rootfs"
    [program], user = process["args"], "65532:65532"
    for folder in ("data", "dev"):
        (root / folder).mkdir()
        (root / folder).chmod(0o777)
    (root / "dev/null").touch()
    run(*inside(root, "/bin/sh", "-c", "cp -a /opt/inquest /data/copy && /data/copy/bin/inquest --version", user=user))
    shutil.copy(programs.crasher(), root / "data")
    serve = inside(root, program, "serve", "--db", "/data/db", "--listen", "127.0.0.1:0", "--json", user=user)
    with running(*serve, stdout=subprocess.PIPE) as server, open(crash("null_read")) as core:
        url = json.loads(server.stdout.readline())["url"]
        run(*inside(root, program, "collect", "--spool", "/data/spool", "--exe", "/data/crasher", "--server", url,
                    user=user), stdin=core)
        with urllib.request.urlopen(url + "/api/v1/cases", timeout=PATIENCE) as answer:
            assert [case["site"] for case in json.load(answer)["cases"]] == ["weight_of"]
