"""Pipes real crashes through collectors to a server, while both are killed and the disk fills.

    python3 -m tests.collect.soak PROGRAM FOLDER COUNT tmpfs|rlimit

With tmpfs it must run in a mount namespace of its own. It prints what it counted, as JSON.
"""

import contextlib
import json
import random
import resource
import socket
import subprocess
import sys
import time
from pathlib import Path

from demo.cores import collect_core
from tests.support.collecting import AMPLE_CPU
from tests.support.serving import serving
from tests.support import INQUEST, PATIENCE, inquest, run, sql

KILLS = 10
HOSTS = 4
AT_ONCE = 3


class Soak:
    def __init__(self, program, folder, count, use_tmpfs):
        self.program, self.folder, self.use_tmpfs = program, folder, use_tmpfs
        self.disk = folder / "disk"
        self.disk.mkdir()
        if use_tmpfs:
            run("mount", "-t", "tmpfs", "-o", f"size={32 + count // 25}m,mode=755", "soak", self.disk)
        self.db = ["--db", self.disk / "fleet.db"]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.random = random.Random(1)
        self.servers = contextlib.ExitStack()
        self.is_full = False
        self.lifetime = 0.0
        self.acknowledged = set()
        self.counts = {"crashes": 0, "collectors_killed": 0, "servers_killed": 0, "refused_when_full": 0}

    def start_server(self):
        self.server = self.servers.enter_context(serving(self.db, "--rate-limit", 0, listen=self.address))

    def flags(self, host):
        return ["collect", "--spool", self.disk / f"spool{host}", "--server", f"http://{self.address}", "--json"]

    def start_collector(self, core):
        host = self.random.randrange(HOSTS)
        limit = ["prlimit", "--fsize=500"] if self.is_full and not self.use_tmpfs else []
        with open(core, "rb") as source:
            command = [*limit, INQUEST, *self.flags(host), "--label", f"host=h{host}", *AMPLE_CPU]
            return subprocess.Popen(command, stdin=source, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    def finish(self, collector):
        output = collector.communicate(timeout=PATIENCE)[0]
        if collector.returncode == 0:
            self.acknowledged.add(json.loads(output)["crashes"][0]["id"])
        elif collector.returncode == -9:
            self.counts["collectors_killed"] += 1
        else:
            assert self.is_full and collector.returncode == 2, output
            self.counts["refused_when_full"] += 1

    def fill_disk(self, full):
        self.is_full = full
        if not self.use_tmpfs:
            hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
            resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE, (500 if full else hard, hard))
        elif full:
            subprocess.run(["dd", "if=/dev/zero", f"of={self.disk}/filler", "bs=4k"], capture_output=True)
        else:
            (self.disk / "filler").unlink()

    def one_round(self, kill_collector, kill_server):
        cores = [collect_core([self.program], self.folder / f"core{n}") for n in range(AT_ONCE)]
        self.counts["crashes"] += AT_ONCE
        start = time.monotonic()
        collectors = [self.start_collector(core) for core in cores]
        if kill_collector or kill_server:
            time.sleep(self.random.uniform(0, self.lifetime))
        if kill_collector:
            collectors[0].kill()
        if kill_server:
            self.server.process.kill()
            self.server.process.wait()
            self.counts["servers_killed"] += 1
        for collector in collectors:
            self.finish(collector)
        if not kill_collector and not kill_server:
            self.lifetime = (time.monotonic() - start) * 0.8
        if kill_server:
            self.start_server()
        if collectors[0].returncode == -9 and self.random.random() < 0.5:
            self.finish(self.start_collector(cores[0]))

    def run(self, count):
        rounds = -(-count // AT_ONCE)
        with self.servers:
            self.start_server()
            for number in range(rounds):
                # The kills are spread over the first three quarters, and one that came too late is made up for.
                due = min(KILLS, number * KILLS * 4 // (rounds * 3))
                self.one_round(self.counts["collectors_killed"] < due, self.counts["servers_killed"] < due)
                if number == rounds // 2:
                    self.fill_disk(True)
                    self.one_round(False, False)
                    for host in range(HOSTS):
                        inquest(*self.flags(host), "--flush", "--retry-for", 0, status=None)
                    self.fill_disk(False)
            while self.counts["collectors_killed"] < KILLS:
                self.one_round(True, False)
            for host in range(HOSTS):
                inquest(*self.flags(host), "--flush")
        stored = [row["id"] for row in sql(self.db, "SELECT id FROM cases")]
        return self.counts | {
            "acknowledged": len(self.acknowledged),
            "stored": len(stored),
            "lost": len(self.acknowledged - set(stored)),
            "twice": len(stored) - len(set(stored)),
        }


if __name__ == "__main__":
    total = int(sys.argv[3])
    print(json.dumps(Soak(Path(sys.argv[1]), Path(sys.argv[2]), total, sys.argv[4] == "tmpfs").run(total)))
