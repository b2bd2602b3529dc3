"""Crashes reach the server by each route, under real systemd, containerd and kubelet in a virtual machine. Only that
machine's core_pattern is set."""

import json
import os
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import ROOT, run
from tests.support.packaged import peer_folder
from tests.support.serving import READ_TOKEN, UPLOAD_TOKEN

pytest_plugins = ["tests.support.packaged"]
APP_IMAGE = "localhost/shop:2.4"
FILES = {
    "etc/hostname": "vm-host",
    "etc/hosts": "127.0.0.1 localhost inquest",
    "etc/resolv.conf": "",
    "etc/machine-id": "5c" * 16,
    "etc/inquest/collect.conf": "spool = /var/spool/inquest\nserver = http://127.0.0.1:8470\ncpu-share = 100\n"
                                "watch = /var/lib/systemd/coredump",
    "etc/systemd/system/test.service": "[Service]\nExecStart=/srv/in_the_vm.sh\nStandardOutput=tty",
    "etc/containerd/config.toml": 'version = 2\n[plugins."io.containerd.grpc.v1.cri"]\n'
                                  f'sandbox_image = "{APP_IMAGE}"\ncontainerd.snapshotter = "native"',
    "srv/tokens/upload": UPLOAD_TOKEN,
    "srv/tokens/read": READ_TOKEN,
    "srv/kubelet.json": json.dumps({
        "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "staticPodPath": "/srv/pods",
        "enableServer": False, "makeIPTablesUtilChains": False, "evictionHard": {"memory.available": "1Mi"},
        "authentication": {"webhook": {"enabled": False}}, "authorization": {"mode": "AlwaysAllow"}}),
}


def static_pod(name, spec):
    metadata = {"name": name, "namespace": "shop"}
    return json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec | {"hostNetwork": True}})


def pods_of_the_manifests():
    """A kubelet alone has no secrets, claims or services, so folders and the host's network stand in."""
    yaml = pytest.importorskip("yaml", reason="run scripts/setup vm")
    for name in ("collector", "server"):
        documents = yaml.safe_load_all((ROOT / f"packaging/kubernetes/{name}.yaml").read_text())
        [spec] = [document["spec"]["template"]["spec"] for document in documents if "template" in document["spec"]]
        spec["volumes"] = [
            {"name": volume["name"], "hostPath": {"path": f"/srv/{volume['name']}"}}
            if volume.keys() & {"secret", "persistentVolumeClaim"} else volume for volume in spec["volumes"]]
        yield f"srv/pods/{name}.json", static_pod(name, spec)


def fill_root(root, archive, image, programs):
    crashing = {"restartPolicy": "Never", "containers": [{"name": "cart", "image": APP_IMAGE, "args": ["container"]}]}
    pods = {**dict(pods_of_the_manifests()), "srv/crashing.json": static_pod("web", crashing)}
    for name, text in (FILES | pods).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    (root / "srv/store").mkdir()
    (root / "srv/store").chmod(0o777)
    run("tar", "-xf", archive, "--strip-components=1", "-C", root / "usr")
    units = ROOT / "packaging/systemd"
    copies = {
        "etc/passwd": root / "usr/share/base-passwd/passwd.master",
        "etc/group": root / "usr/share/base-passwd/group.master",
        "usr/lib/sysusers.d/inquest.conf": units / "inquest.sysusers",
        "usr/lib/tmpfiles.d/inquest.conf": units / "inquest.tmpfiles",
        **{f"etc/systemd/system/{unit.name}": unit for unit in units.glob("*.service")},
        "srv/service": programs.build("service_life.cpp"),
        "srv/privileged": programs.build("service_life.cpp"),
        "srv/kubelet": peer_folder("kubernetes") / "bin/kubelet",
        "srv/inquest.oci.tar": image,
        "srv/in_the_vm.sh": Path(__file__).with_name("in_the_vm.sh"),
    }
    for name, source in copies.items():
        shutil.copy(source, root / name)
    (root / "srv/privileged").chmod(0o4755)
    write_image = runpy.run_path(ROOT / "packaging/portable/oci_image.py")["write_image"]
    app = {"app/cart": programs.build("service_life.cpp", "-static").read_bytes()}
    write_image(root / "srv/shop.oci.tar", APP_IMAGE, "x86_64", app, {"Entrypoint": ["/app/cart"]})


@pytest.mark.skipif("INQUEST_VM" not in os.environ or os.geteuid() != 0, reason="set INQUEST_VM=1 and run as root")
def test_each_route_gives_the_right_case(archive, image, programs, tmp_path):
    root = tmp_path / "root"
    run("cp", "-a", peer_folder("vm"), root)
    fill_root(root, archive, image, programs)
    run("mke2fs", "-q", "-t", "ext4", "-d", root, tmp_path / "disk", "4G")
    subprocess.run(
        ["qemu-system-x86_64", "-cpu", "qemu64", "-m", "3072", "-smp", "2", "-display", "none", "-nic", "none",
         "-no-reboot", "-serial", "file:console", "-serial", "file:cases", "-kernel", next(root.glob("boot/vmlinuz*")),
         "-drive", "file=disk,format=raw,if=none,id=disk,cache=unsafe", "-device", "nvme,drive=disk,serial=1",
         "-append", "root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet panic=-1 systemd.unit=test.service "
                    "systemd.firstboot=off inquest-test-vm"],
        cwd=tmp_path, check=True, timeout=900)

    cases = [json.loads(line) for line in (tmp_path / "cases").read_text().splitlines()]
    assert len(cases) == 5, (tmp_path / "console").read_text()[-5000:]
    assert all(case["mechanism"] == "null-dereference" and case["site"].endswith("handle_request") for case in cases)
    by_route = {(case["command_line"] or ["", "private"])[1]: case for case in cases}
    assert by_route["watched"]["path"].startswith("/var/lib/systemd/coredump/")
    for route in ("kernel", "leader", "private"):
        assert (by_route[route]["labels"]["host"], by_route[route]["labels"]["cgroup"]) == (
            "vm-host", "/system.slice/test.service")
    assert "withheld" in by_route["private"]["summary"] and not by_route["private"]["registers"]
    assert by_route["container"]["labels"].items() >= {
        "host": "node-7", "node": "node-7", "namespace": "shop", "pod": "web-node-7", "container": "cart",
        "image": APP_IMAGE}.items()
