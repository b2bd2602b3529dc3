"""How long the page's views take on a large store while uploads go on, compared with `explain`."""

import argparse
import itertools
import json
import random
import subprocess
import tempfile
import threading
import time
import urllib.request
from datetime import datetime, timezone
from pathlib import Path
from typing import Iterator

from bench.measure import INQUEST, measure
from bench.serve import ask

ROUNDS = 25


def simulated_lines(clusters: int, seed: int) -> Iterator[bytes]:
    """Cases on 5,000 hosts. Each cluster has one, and the rest follow Zipf's law."""
    rng = random.Random(seed)
    weights = list(itertools.accumulate(1 / rank for rank in range(1, clusters + 1)))
    builds = [[{"name": f"lib{n}.so", "version": f"1.{n % 4 * build}"} for n in range(20)] for build in range(4)]
    for number in itertools.count():
        bug = number if number < clusters else rng.choices(range(clusters), cum_weights=weights)[0]
        host = rng.randrange(5000)
        yield json.dumps({
            "id": f"{rng.getrandbits(128):032x}",
            "time": datetime.fromtimestamp(1_772_000_000 + rng.randrange(90 * 86400), timezone.utc).isoformat(),
            "program": "service",
            "mechanism": "null-dereference",
            "message": f"no row for key {bug}",
            "stack": [f"storage::Index::find_{bug}", *(f"server::Layer{depth}::handle" for depth in range(10)), "main"],
            "labels": {"host": f"h{host}", "region": f"r{host % 5}", "kernel": f"6.{host % 3}"},
            "modules": builds[host % 4],
        }).encode() + b"\n"


def views(url: str) -> dict[str, list[str]]:
    """The requests that the page makes for each view."""
    cluster = ask(url, "clusters?limit=1&sort=cases")["clusters"][0]
    found = "limit=15&cluster_limit=15"
    return {
        "the overview": ["api/v1/clusters?stale=any&limit=25"],
        "the largest cluster": [f"api/v1/clusters/{cluster['id']}?stale=any&abridged=1",
                                f"api/v1/cases/{cluster['example']['id']}?variables=1",
                                f"api/v1/cases?cluster={cluster['id']}&limit=15"],
        "a search for a function": [f"api/v1/search?q=index::find_4711&{found}"],
        "a search that finds every case": [f"api/v1/search?q=layer3&{found}"],
        "/metrics": ["metrics"],
    }


def time_views(url: str, lines: Iterator[bytes], explain_seconds: float) -> None:
    wanted, done = views(url), threading.Event()

    def upload() -> None:
        while not done.wait(0.1):
            ask(url, "cases", b"".join(itertools.islice(lines, 100)))

    uploader = threading.Thread(target=upload)
    uploader.start()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    seconds: dict[str, list[float]] = {name: [] for name in wanted}
    sizes = {}
    try:
        for _ in range(ROUNDS):
            for name, paths in wanted.items():
                start = time.perf_counter()
                sizes[name] = sum(len(direct.open(f"{url}/{path}").read()) for path in paths)
                seconds[name].append(time.perf_counter() - start)
                time.sleep(0.5)
    finally:
        done.set()
        uploader.join()
    for name, times in seconds.items():
        median, worst = sorted(times)[ROUNDS // 2], max(times)
        print(f"{name}: {explain_seconds / median:.3g} times as fast as explain ({median:.3f} s against "
              f"{explain_seconds:.1f} s), at worst {explain_seconds / worst:.3g}; {sizes[name] / 1000:.0f} kB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1_000_000)
    parser.add_argument("--db", type=Path, help="a store that this benchmark makes, or made before")
    options = parser.parse_args()
    clusters = options.cases // 20
    with tempfile.TemporaryDirectory() as folder:
        store = options.db or Path(folder) / "cases.db"
        if not store.exists():
            with subprocess.Popen([INQUEST, "import", "-", "--db", store], stdin=subprocess.PIPE) as importer:
                assert importer.stdin
                importer.stdin.writelines(itertools.islice(simulated_lines(clusters, 1), options.cases))
        explain = measure([INQUEST, "explain", "--db", store])
        command = [str(INQUEST), "serve", "--json", "--db", str(store), "--listen", "127.0.0.1:0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                url = json.loads(server.stdout.readline())["url"]
                time_views(url, simulated_lines(clusters, time.time_ns()), explain.seconds)
                print(Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0], "kB at the peak")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
