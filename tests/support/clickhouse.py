"""Runs real ClickHouse shards on loopback, as plain child processes."""

import contextlib
import os
import signal
import socket
import subprocess
import time
import urllib.request
from pathlib import Path
from typing import Iterator, Optional

ROOT = Path(__file__).resolve().parents[2]
PASSWORD = "pa55/word@"
CREDENTIALS = "writer:pa55%2Fword%40@"

CONFIG = """<yandex>
  <logger><level>warning</level><console>1</console></logger>
  <listen_host>127.0.0.1</listen_host>
  <http_port>{http}</http_port>
  <tcp_port>{tcp}</tcp_port>
  <path>./data/</path>
  <timezone>Asia/Tokyo</timezone>
  <mark_cache_size>134217728</mark_cache_size>
  <remote_servers><two>{shards}</two></remote_servers>
  <users_config>users.xml</users_config>
</yandex>"""
SHARD = "<shard><replica><host>127.0.0.1</host><port>{}</port></replica></shard>"


def rights(profile: str) -> str:
    return f"<networks><ip>127.0.0.1</ip></networks><profile>{profile}</profile><quota>default</quota>"


USERS = f"""<yandex>
  <profiles>
    <default><max_memory_usage>2000000000</max_memory_usage></default>
    <reading><readonly>2</readonly></reading>
    <strict><readonly>1</readonly></strict>
  </profiles>
  <users>
    <default><password></password>{rights("default")}</default>
    <writer><password>{PASSWORD}</password>{rights("default")}</writer>
    <reader><password>{PASSWORD}</password>{rights("reading")}</reader>
    <strict><password>{PASSWORD}</password>{rights("strict")}</strict>
  </users>
  <quotas><default/></quotas>
</yandex>"""


def database_of(url: str) -> str:
    return url.split("?")[0].split("/")[-1]


def unpack() -> str:
    return subprocess.run(
        [ROOT / "scripts" / "unpack-clickhouse"], check=True, capture_output=True, text=True
    ).stdout.strip()


def free_ports(count: int) -> list[int]:
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


class Shard:
    def __init__(self, root: str, folder: Path, http: int, config: str) -> None:
        self.root, self.folder, self.port = root, folder, http
        folder.mkdir()
        (folder / "config.xml").write_text(config)
        (folder / "users.xml").write_text(USERS)
        self.process: Optional[subprocess.Popen[bytes]] = None

    def start(self) -> None:
        folders = ("usr/lib", "usr/lib/x86_64-linux-gnu", "usr/lib/x86_64-linux-gnu/clickhouse", "lib/x86_64-linux-gnu")
        libraries = [f"{self.root}/{folder}" for folder in folders]
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                [f"{self.root}/usr/sbin/clickhouse-server", "--config-file=config.xml"],
                cwd=self.folder,
                env={**os.environ, "LD_LIBRARY_PATH": ":".join(libraries)},
                stdout=log,
                stderr=log,
            )
        for _ in range(600):
            with contextlib.suppress(OSError):
                self.ask("SELECT 1")
                return
            assert self.process.poll() is None, (self.folder / "log").read_text()
            time.sleep(0.1)
        raise TimeoutError("ClickHouse did not start")

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def peak_mib(self) -> float:
        assert self.process
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024

    def ask(self, sql: str) -> str:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{self.port}/", sql.encode(), timeout=600) as answer:
            return str(answer.read(), "utf-8").strip()

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        assert self.process
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    @contextlib.contextmanager
    def down(self) -> Iterator[None]:
        self.stop()
        try:
            yield
        finally:
            self.start()


class Cluster:
    def __init__(self, root: str, folder: Path) -> None:
        ports = free_ports(4)
        shards = "".join(SHARD.format(port) for port in ports[2:])
        self.shards = [
            Shard(root, folder / f"shard{n}", ports[n], CONFIG.format(http=ports[n], tcp=ports[n + 2], shards=shards))
            for n in range(2)
        ]
        self.databases = 0

    def __enter__(self) -> "Cluster":
        with contextlib.ExitStack() as stack:
            for shard in self.shards:
                stack.callback(shard.stop)
                shard.start()
            self.stops = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.stops.close()

    def new_url(self) -> str:
        """The URL of a store that does not exist yet, and will be spread over both shards."""
        self.databases += 1
        first, second = (f"127.0.0.1:{shard.port}" for shard in self.shards)
        return f"clickhouse://{CREDENTIALS}{first}/store{self.databases}?cluster=two&shards={second}"
