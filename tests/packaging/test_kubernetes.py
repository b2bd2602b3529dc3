"""A real API server, on loopback, accepts the manifests."""

import json
import subprocess

from tests.support import INQUEST, ROOT, run
from tests.support.clickhouse import free_ports
from tests.support.collecting import running, wait_for
from tests.support.packaged import peer_folder

MANIFESTS = ROOT / "packaging/kubernetes"


def test_the_manifests_name_this_version():
    for name in ("collector.yaml", "server.yaml"):
        images = {line.split()[-1] for line in (MANIFESTS / name).read_text().splitlines() if " image: " in line}
        assert images == {"localhost/inquest:" + run(INQUEST, "--version").split()[1]}


def test_an_api_server_accepts_them(tmp_path):
    tools = peer_folder("kubernetes") / "bin"
    clients, peers, api = (f"127.0.0.1:{port}" for port in free_ports(3))
    run("openssl", "genrsa", "-out", tmp_path / "key")
    (tmp_path / "tokens").write_text("secret,admin,1,system:masters\n")
    etcd = [tools / "etcd", "--data-dir=etcd", f"--listen-client-urls=http://{clients}",
            f"--advertise-client-urls=http://{clients}", f"--listen-peer-urls=http://{peers}"]
    server = [tools / "kube-apiserver", f"--etcd-servers=http://{clients}", "--bind-address=127.0.0.1",
              "--advertise-address=127.0.0.1", f"--secure-port={api.split(':')[1]}", "--endpoint-reconciler-type=none",
              "--cert-dir=certificates", "--token-auth-file=tokens", "--allow-privileged",
              "--service-cluster-ip-range=10.0.0.0/24", "--service-account-issuer=test",
              "--service-account-key-file=key", "--service-account-signing-key-file=key"]
    kubectl = [tools / "kubectl", f"--server=https://{api}", "--token=secret", "--insecure-skip-tls-verify",
               f"--cache-dir={tmp_path}/cache"]
    quietly = {"cwd": tmp_path, "stderr": subprocess.DEVNULL}
    with running(*etcd, **quietly), running(*server, **quietly):
        wait_for(lambda: subprocess.run([*kubectl, "create", "namespace", "inquest"], **quietly).returncode == 0)
        run(*kubectl, "apply", "--validate=strict", "--warnings-as-errors", "-k", MANIFESTS)
        made = json.loads(run(*kubectl, "get", "-n", "inquest", "daemonsets,deployments,services,pvc", "-o", "json"))
    assert [item["kind"] for item in made["items"]] == ["DaemonSet", "Deployment", "Service", "PersistentVolumeClaim"]
