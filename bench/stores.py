"""Simulated cases in SQLite and on two ClickHouse shards: the answers must be equal, and the costs are compared.

With `--cores FOLDER` it gives the bytes that each of those dumps' cases takes, and a host report, instead.
"""

import argparse
import hashlib
import json
import subprocess
import tempfile
from pathlib import Path

from bench.explain import SEED, SIMULATE
from bench.measure import INQUEST, measure, report
from tests.support.clickhouse import Cluster, database_of, unpack


def report_sizes(cluster: Cluster, url: str, file: Path, count: int, what: str = "case") -> None:
    total = 0
    for shard in cluster.shards:
        total += int(shard.ask(f"SELECT sum(bytes) FROM system.parts WHERE active AND database = '{database_of(url)}'"))
    print(f"Bytes a {what}: {file.stat().st_size / count:,.0f} in SQLite, {total / count:,.0f} in ClickHouse")


def digest_of_export(store: str) -> str:
    with subprocess.Popen([INQUEST, "export", "--db", store], stdout=subprocess.PIPE) as export:
        assert export.stdout
        digest = hashlib.file_digest(export.stdout, "sha256").hexdigest()  # type: ignore[arg-type]
    assert export.returncode == 0
    return digest


def compare(cluster: Cluster, folder: Path, cases: int) -> None:
    lines, file, url = folder / "cases.jsonl", folder / "cases.db", cluster.new_url()
    with lines.open("wb") as output:
        subprocess.run([SIMULATE, "cases", SEED, str(cases)], stdout=output, check=True)
    print(f"{cases:,} cases, {lines.stat().st_size / cases:,.0f} bytes a line", flush=True)
    for command in (["import", str(lines)], ["clusters"], ["explain"], ["explain", "--where", "cpu = 3"]):
        here, there = (measure([INQUEST, *command, "--json", "--db", store]) for store in (str(file), url))
        assert json.loads(here.output) == json.loads(there.output), f"{command}: the stores disagree"
        work = " ".join(word for word in command if word != str(lines))
        report(f"{work} on SQLite", here, "on ClickHouse", there.seconds)
        print(f"  the same answer on both; peak with ClickHouse {there.peak_mib:.0f} MiB", flush=True)
    peaks = [shard.peak_mib() for shard in cluster.shards]
    print(f"The shards' own peaks: {peaks[0]:.0f} MiB on the one that was asked, and {peaks[1]:.0f} MiB", flush=True)
    report_sizes(cluster, url, file, cases)
    assert digest_of_export(str(file)) == digest_of_export(url), "the exports differ"
    print("The two exports are equal, byte for byte.")


def weigh_dumps(cluster: Cluster, folder: Path, cores: Path) -> None:
    file, url = folder / "cases.db", cluster.new_url()
    for store in (str(file), url):
        cases = json.loads(measure([INQUEST, "ingest", cores, "--json", "--db", store]).output)["added"]
    print(f"{cases:,} cases, {len(measure([INQUEST, 'export', '--db', file]).output) / cases:,.0f} bytes a line")
    report_sizes(cluster, url, file, cases)


def weigh_host_reports(cluster: Cluster, folder: Path) -> None:
    """Two days of hourly reports from 500 hosts, with six labels each."""
    file, url = folder / "reports.db", cluster.new_url()
    kinds = {"region": 5, "rack": 50, "kernel": 3, "cpu_model": 4, "microcode": 7, "build": 2}
    lines = [
        json.dumps(
            {
                "record": "host-report",
                "host": f"host-{host}.example",
                "time": 1772323200 + hour * 3600 + host,
                "labels": {key: f"{key}-value-{host % values}" for key, values in kinds.items()},
            }
        )
        for host in range(500)
        for hour in range(48)
    ]
    (folder / "reports.jsonl").write_text("\n".join(lines))
    for store in (str(file), url):
        measure([INQUEST, "import", folder / "reports.jsonl", "--db", store])
    report_sizes(cluster, url, file, len(lines), "host report")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1_000_000)
    parser.add_argument("--cores", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Cluster(unpack(), Path(scratch)) as cluster:
        if arguments.cores:
            weigh_dumps(cluster, Path(scratch), arguments.cores)
            weigh_host_reports(cluster, Path(scratch))
        else:
            compare(cluster, Path(scratch), arguments.cases)


if __name__ == "__main__":
    main()
