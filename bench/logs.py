"""`ingest --logs` compared with `grep -c` on 1 GB of simulated service logs that hold 1,000 real crash reports."""

import json
import random
import tempfile
from datetime import timedelta
from pathlib import Path

from bench.measure import INQUEST, measure, report
from demo.fleet import build_service
from demo.logs import HOSTS, ORDINARY_BUGS, START, Crash, lines_of

SIZE = 1_000_000_000
CRASHES = 1000
CHATTER = [
    'nginx[812]: 10.0.{a}.{b} - - "GET /api/v2/shards/{n}?expand=owner HTTP/1.1" 200 {b} "-" "curl/8.4.0"',
    "service[{n}]: I0301 10:00:00.{n:06} {n} planner.cc:{a}] compacted {b} segments in {a} ms",
    "service[{n}]: W0301 10:00:00.{n:06} {n} pool.cc:{a}] retrying after error: connection reset by peer (0x{n:x})",
    'gateway[77]: {{"level":"info","msg":"request done","status":200,"trace":"{n:032x}","ms":{a}}}',
    "systemd[1]: Started session-{n}.scope - Session {n} of User deploy.",
    "kernel: [{n}.{b:06}] IPv4: martian source 10.0.{a}.{b} from 10.0.0.1, on dev eth0",
    "sshd[{n}]: Received disconnect from 10.0.{a}.{b} port {n}:11: disconnected by user",
]


def write_log(path: Path, service: Path) -> None:
    rng = random.Random(1)
    lines = [
        rng.choice(CHATTER).format(a=rng.randrange(256), b=rng.randrange(256), n=rng.randrange(1000, 999_999))
        for _ in range(40_000)
    ]
    with open(path, "w") as log:
        for number in range(CRASHES):
            crash = Crash(rng.choice(list(ORDINARY_BUGS)), rng.choice(HOSTS), START + timedelta(minutes=20 * number))
            prefix = f"{crash.time:%Y-%m-%dT%H:%M:%S%z} {crash.host} "
            log.writelines(f"{prefix}{line}\n" for _, line in lines_of(crash, service, rng))
            while log.tell() < SIZE * (number + 1) // CRASHES:
                log.write(prefix + f"\n{prefix}".join(rng.sample(lines, 500)) + "\n")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build_service(folder, "old")
        write_log(folder / "log", folder / "old" / "service")

        def remove_store() -> None:
            for path in folder.glob("cases.db*"):
                path.unlink()

        command = [INQUEST, "ingest", "--logs", folder / "log", "--db", folder / "cases.db", "--json"]
        cost = measure([str(word) for word in command], runs=5, before=remove_store)
        assert json.loads(cost.output)["added"] == CRASHES
        grep = measure(["grep", "-c", "caught signal", folder / "log"], runs=5)
        report("1 GB log with 1,000 crashes", cost, "grep -c", grep.seconds)


if __name__ == "__main__":
    main()
