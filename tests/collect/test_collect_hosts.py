"""What real hosts do to a collector: containers, proxies, odd processes, and a core_pattern that is taken away."""

import json
import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

from demo.cores import collect_core
from tests.support import INQUEST, inquest, inquest_json, sql
from tests.support.collecting import host_fixture, imported, running, wait_for  # noqa: F401
from tests.support.object_store import forward_proxy
from tests.support.packaged import namespaces
from tests.support.serving import case, serving
from tests.support.wrappers import systemd_file

CONTAINER = "0123abcd" * 8
CRI_O = {"io.kubernetes.pod.namespace": "shop", "io.kubernetes.pod.name": "web-0",
         "io.kubernetes.container.name": "cart", "io.kubernetes.cri-o.ImageName": "shop:2.4"}
CONTAINERD = {f"io.kubernetes.cri.{key}": value for key, value in zip(
    ["sandbox-namespace", "sandbox-name", "container-name", "image-name"], CRI_O.values())}


def with_mounts(script, *arguments):
    """A wrapper that runs `script` in a mount namespace of its own, so that only the command sees the change."""
    return [*namespaces("mount"), "sh", "-c", f'{script} && shift {len(arguments)} && exec "$@"', "sh", *arguments]


def test_binaries_are_found_after_the_main_thread_has_exited(host, programs, db):
    program = shutil.copy(programs.build("service_life.cpp"), host.folder / "service")
    core = collect_core([program, "leader"], host.folder / "core")
    with running(program, "leader", "wait", stdin=subprocess.PIPE, stderr=subprocess.PIPE) as dying:
        dying.stderr.readline()
        program.unlink()
        host.collect("--pid", dying.pid, core=core)
    assert "handle_request" in imported(host, db)[0]["site"]


def test_an_environment_that_was_moved_is_found_or_missed_aloud(host, programs, db):
    program = shutil.copy(programs.build("service_life.cpp"), host.folder / "service")
    core = collect_core([program, "titled"], host.folder / "core", env={"POD": "p7", "SECRET": "hunter2"})
    inquest("ingest", core, "--env-label", "pod=POD", *db)
    assert sql(db, "SELECT value FROM labels WHERE key = 'pod'") == [{"value": "p7"}]
    program.unlink()
    assert "wrote over its environment" in str(inquest_json("ingest", core, "--env-label", "pod=POD", *db)["warnings"])


@pytest.mark.parametrize("folder, annotations", [
    (f"containerd/io.containerd.runtime.v2.task/k8s.io/{CONTAINER}", CONTAINERD),
    (f"containers/storage/overlay-containers/{CONTAINER}/userdata", CRI_O)], ids=["containerd", "cri-o"])
def test_a_pods_crash_has_its_names(host, db, folder, annotations):
    """Simulated: the process's cgroup and the runtime's file are made up. test_vm.py has a real containerd."""
    (host.folder / "run" / folder).mkdir(parents=True)
    (host.folder / "run" / folder / "config.json").write_text(json.dumps({"annotations": annotations}))
    (host.folder / "cgroup").write_text(f"0::/kubepods.slice/kubepods-pod12_34.slice/runtime-{CONTAINER}.scope\n")
    with running("sleep", 100) as dying:
        script = f'mount --bind "$1/run" /run && mount --bind "$1/cgroup" /proc/{dying.pid}/cgroup'
        host.collect("--pid", dying.pid, "--label", "host=n1", wrapper=with_mounts(script, host.folder))
    assert imported(host, db)[0]["labels"].items() >= {
        "host": "n1", "node": "n1", "namespace": "shop", "pod": "web-0", "container": "cart", "image": "shop:2.4"
    }.items()


def test_a_containers_name_in_systemds_store_does_not_pass_for_a_host(host, db):
    def ingest(*paths):
        return inquest_json("ingest", *paths, *db)["warnings"]

    own = systemd_file(host.crash(), host.folder / "own", "web-0")
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip().replace("-", "")
    ingest(own.rename(str(own).replace("5c" * 16, boot)), systemd_file(host.crash(), host.folder / "b", CONTAINER[:12]))
    assert sql(db, "SELECT host, value FROM cases JOIN labels ON id = case_id WHERE key = 'container' ORDER BY 2") == [
        {"host": None, "value": CONTAINER[:12]}, {"host": platform.node(), "value": "web-0"}]
    copied = [systemd_file(host.crash(), host.folder / name, name) for name in ("node-1", "web-1")]
    assert "containers" in str(ingest(*copied)) and "containers" not in str(ingest(*copied, "--label", "host=node-1"))


def test_the_daemon_says_when_core_pattern_no_longer_leads_to_it(host, db):
    """The daemon sees a file of the test's in place of the kernel's setting."""
    pattern, log = host.folder / "pattern", host.folder / "log"
    pattern.write_text("|/usr/bin/inquest collect --spool /s --pid %P\n")
    wrapper = with_mounts('mount --bind "$1" /proc/sys/kernel/core_pattern', pattern)
    with serving(db) as server, open(log, "w") as errors, running(
        *wrapper, INQUEST, "collect", "--spool", host.spool, "--server", server.url, "--daemon", "--label", "host=h0",
        stderr=errors
    ):
        wait_for(lambda: '"core_route":"kernel"' in inquest("export", *db).stdout)
        assert log.read_text() == ""
        with open(pattern, "r+") as setting:
            setting.write("|/usr/share/apport/apport -p%p -s%s -c%c -d%d -P%P -u%u -g%g -- %E\n")
        wait_for(lambda: '"core_route":"none"' in inquest("export", *db).stdout)
        wait_for(lambda: "crashes are not collected; apport" in log.read_text())
        server.upload([case(0) | {"time": json.loads(inquest("export", *db).stdout.splitlines()[-1])["time"]}])
    assert "crashes may be missing: h0" in str(inquest_json("explain", *db)["warnings"])


@pytest.mark.parametrize("by_setting", [False, True])
def test_cases_are_sent_through_a_proxy(host, db, by_setting):
    host.collect()
    with serving(db) as server, forward_proxy(server.address) as proxy:
        address = f"127.0.0.1:{proxy.server_port}"
        env = os.environ | {"http_proxy": "" if by_setting else address, "no_proxy": "example.org"}
        assert host.flush("http://crashes.invalid", *["--proxy", address] * by_setting, env=env)["sent"] == 1
    assert proxy.asked == [("http://crashes.invalid/api/v1/cases", None)]


def test_the_sandbox_keeps_a_cache_within_its_quota(host, crash):
    core = crash("double_free")
    host.collect("--cache-quota", 1, core=core)
    assert sum(path.stat().st_size for path in host.files("cache")) < 1 << 20
    host.collect(core=core)
    assert ".dwarf3" in {path.suffix for path in host.files("cache")}
