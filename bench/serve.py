"""How fast the server takes cases while it answers the page, compared with `import` of the same lines."""

import argparse
import http.client
import json
import random
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Optional
from urllib.parse import urlsplit

from bench.measure import INQUEST, Cost, measure, report

BATCH = 1000
SENDERS = 2
RUNS = 3


def simulated_lines(count: int) -> list[bytes]:
    """Cases in 50 clusters on 5,000 hosts, with 80 modules each."""
    rng = random.Random(1)
    builds = [[{"name": f"lib{n}.so", "version": f"1.{n % 4 * build}"} for n in range(80)] for build in range(4)]
    lines = []
    for number, bug in enumerate(rng.choices(range(50), [1 / rank for rank in range(1, 51)], k=count)):
        host = rng.randrange(5000)
        crash = {
            "id": f"{rng.getrandbits(128):032x}",
            "time": datetime.fromtimestamp(1_772_000_000 + 10 * number, timezone.utc).isoformat(),
            "program": "service",
            "mechanism": "null-dereference",
            "stack": [f"Index::find_{bug}", *(f"layer_{depth}" for depth in range(10)), "main"],
            "labels": {"host": f"h{host}", "region": f"r{host % 5}", "kernel": f"6.{host % 3}"},
            "modules": builds[host % 4],
        }
        lines.append(json.dumps(crash).encode() + b"\n")
    return lines


def ask(url: str, path: str, body: Optional[bytes] = None) -> Any:
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request("POST" if body else "GET", f"/api/v1/{path}", body)
    answer = json.load(connection.getresponse())
    connection.close()
    assert "error" not in answer, answer
    return answer


def read_pages(url: str, done: threading.Event) -> list[float]:
    """Opens the overview, its largest cluster and a host, as the page does, pausing 0.1 s. Gives each view's time."""
    waits = []

    def view(*paths: str) -> Any:
        start = time.perf_counter()
        answers = [ask(url, path) for path in paths]
        waits.append(time.perf_counter() - start)
        done.wait(0.1)
        return answers[-1]

    while not done.is_set():
        for cluster in view("clusters?stale=ok")["clusters"][:1]:
            paths = [f"clusters/{cluster['id']}?stale=ok", f"cases/{cluster['example']['id']}"]
            host = view(*paths, f"cases?cluster={cluster['id']}&limit=15")["cases"][0]["labels"]["host"]
            view(f"hosts/{host}?stale=ok", f"cases?host={host}&limit=15")
    return waits


def upload(batches: list[bytes], count: int, store: Path) -> Cost:
    command = [str(INQUEST), "serve", "--json", "--db", str(store), "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server, ThreadPoolExecutor(1) as reader:
        done = threading.Event()
        try:
            assert server.stdout
            url = json.loads(server.stdout.readline())["url"]
            reading = reader.submit(read_pages, url, done)
            start = time.perf_counter()
            with ThreadPoolExecutor(SENDERS) as senders:
                added = sum(senders.map(lambda batch: int(ask(url, "cases", batch)["added"]), batches))
            seconds = time.perf_counter() - start
            done.set()
            waits = sorted(reading.result())
            assert added == count == ask(url, "clusters")["cases"]
            peak = Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        finally:
            done.set()
            server.terminate()
    views = f"{len(waits)} views of the page meanwhile: median {waits[len(waits) // 2]:.3f} s, worst {waits[-1]:.3f} s"
    return Cost(seconds, int(peak) / 1024, views)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    count = parser.parse_args().cases
    lines = simulated_lines(count)
    batches = [b"".join(lines[start:][:BATCH]) for start in range(0, count, BATCH)]
    imports, uploads = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "cases.jsonl").write_bytes(b"".join(batches))
        for run in range(RUNS):
            imports.append(measure([INQUEST, "import", folder / "cases.jsonl", "--db", folder / f"import{run}.db"]))
            uploads.append(upload(batches, count, folder / f"serve{run}.db"))
    ours = min(uploads, key=lambda cost: cost.seconds)
    report(f"serve, {count:,} cases in batches of {BATCH:,}", ours, "import", min(cost.seconds for cost in imports))
    print(f"  {ours.output}")


if __name__ == "__main__":
    main()
