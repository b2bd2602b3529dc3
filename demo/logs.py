"""Makes the journals of a fleet that keeps no cores. What the service prints as it crashes is real; the hosts, the
releases, the times and the other lines are simulated."""

import os
import random
import shutil
import signal
import subprocess
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path

from demo.fleet import BAD_HOST, SOURCE, build_service

OLD_RELEASE, BAD_RELEASE = "2.3.1", "2.4.0"
ORDINARY_BUGS = {"null-callback": 40, "long-header": 20, "over-quota": 40, "bad-query": 30}
START = datetime(2026, 3, 1, tzinfo=timezone.utc)
SECONDS = 14 * 86400
HOSTS = [f"h{n:02}" for n in range(1, 41)]
Line = tuple[datetime, str]


@dataclass(frozen=True)
class Crash:
    bug: str
    host: str
    time: datetime

    @property
    def release(self) -> str:
        """Half of the hosts get the new release, one after another, from the third day on."""
        number = HOSTS.index(self.host)
        is_upgraded = number % 2 == 1 and self.time > START + timedelta(days=2, hours=3 * number)
        return BAD_RELEASE if is_upgraded else OLD_RELEASE


def plan_crashes(rng: random.Random) -> list[Crash]:
    def draw(bug: str, count: int, hosts: list[str]) -> list[Crash]:
        return [Crash(bug, rng.choice(hosts), START + timedelta(seconds=rng.randrange(SECONDS))) for _ in range(count)]

    crashes = [crash for bug, count in ORDINARY_BUGS.items() for crash in draw(bug, count, HOSTS)]
    crashes += [crash for crash in draw("null-parent", 400, HOSTS) if crash.release == BAD_RELEASE][:45]
    return crashes + draw("bad-cpu", 25, [BAD_HOST])


def lines_of(crash: Crash, service: Path, rng: random.Random) -> list[Line]:
    finished = subprocess.run(
        ["sh", "-c", 'ulimit -c 0; exec "$@"', "sh", service, crash.bug, str(rng.randrange(10_000)), "trace"],
        env={**os.environ, "SERVICE_RELEASE": crash.release},
        capture_output=True,
        text=True,
        timeout=30,
    )
    pid = rng.randrange(1000, 4_000_000)
    status = f"{-finished.returncode}/{signal.Signals(-finished.returncode).name.removeprefix('SIG')}"
    lines = [f"service[{pid}]: {line}" for line in finished.stderr.splitlines()]
    lines.append(f"systemd[1]: service.service: Main process exited, code=killed, status={status}")
    return [(crash.time, line) for line in lines]


def chatter(rng: random.Random) -> Line:
    line = f"nginx[812]: GET /shards/{rng.randrange(64)} 200 {rng.randrange(900)} ms"
    return START + timedelta(seconds=rng.randrange(SECONDS)), line


def make_journals(folder: Path, seed: int = 1) -> list[Crash]:
    """Leaves journals/HOST.log in `folder`, as `journalctl -o short-iso` prints it."""
    rng = random.Random(seed)
    crashes = plan_crashes(rng)
    build_service(folder, "old")
    (folder / "journals").mkdir()
    for host in HOSTS:
        lines = [chatter(rng) for _ in range(2000)]
        for crash in crashes:
            lines += lines_of(crash, folder / "old" / "service", rng) if crash.host == host else []
        lines.sort(key=lambda line: line[0])
        (folder / "journals" / f"{host}.log").write_text(
            "".join(f"{time:%Y-%m-%dT%H:%M:%S%z} {host} {text}\n" for time, text in lines)
        )
    return crashes


if __name__ == "__main__":
    output = SOURCE.parent.parent / "build" / "demo-logs"
    shutil.rmtree(output, ignore_errors=True)
    print(f"Wrote {len(make_journals(output))} real crashes into the journals of 40 simulated hosts.")
