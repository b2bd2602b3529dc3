"""`explain` compared with the sqlite3 shell's GROUP BY, on simulated cases from 5,000 hosts with 80 modules each.
Then its growth on the simulator's two hardest shapes of fleet."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from bench.measure import INQUEST, Cost, measure, report

SIMULATE = INQUEST.parent / "simulate"
SEED = "1"
# The shell gets the store's own tables, and counts each distinct set once. Through the views it would be far slower.
GROUP_BY = """
SELECT cluster, host, count(*) FROM case_facts GROUP BY 1, 2;
SELECT cluster, key, value, sum(cases)
  FROM (SELECT cluster, label_set, count(*) AS cases FROM case_facts GROUP BY 1, 2)
  JOIN set_labels ON in_set = label_set GROUP BY 1, 2, 3;
SELECT cluster, name, version, sum(cases)
  FROM (SELECT cluster, module_set, count(*) AS cases FROM case_facts GROUP BY 1, 2)
  JOIN set_modules ON in_set = module_set GROUP BY 1, 2, 3;
"""


def simulated_store(folder: Path, cases: int, shape: str = "") -> Path:
    store = folder / f"{shape}{cases}.db"
    if not store.exists():
        what = ["shape", SEED, shape] if shape else ["cases", SEED]
        with subprocess.Popen([SIMULATE, *what, str(cases)], stdout=subprocess.PIPE) as source:
            subprocess.run([INQUEST, "import", "-", "--db", store], stdin=source.stdout, check=True)
    return store


def explain(store: Path, cases: int) -> Cost:
    cost = measure([INQUEST, "explain", "--db", store, "--json"], runs=3)
    study = json.loads(cost.output)
    found = {
        (part["feature"], part["value"])
        for cluster in study["clusters"]
        for finding in cluster["findings"]
        for part in [finding, *finding["and"]]
    }
    truth = json.loads(subprocess.check_output([SIMULATE, "truth", SEED, str(cases)]))
    planted = {(part["feature"], part["value"]) for bug in truth for part in bug["cause"]}
    assert study["cases"] == cases
    print(f"{cases:,} cases: {len(found & planted)} of {len(planted)} causes found, and {len(found - planted)} others")
    return cost


def explain_shape(folder: Path, shape: str, cases: int, plain: Cost) -> None:
    small, large = (measure([INQUEST, "explain", "--db", simulated_store(folder, count, shape), "--json"], runs=2)
                    for count in (cases // 10, cases))
    print(f"{shape}, {cases:,} cases: {large.seconds / plain.seconds:.1f} times the time of the plain fleet "
          f"({large.seconds:.1f} s), {large.seconds / small.seconds:.1f} times that of a tenth of the cases, "
          f"peak {large.peak_mib:.0f} MiB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the stores for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, cases = arguments.keep or Path(scratch), arguments.cases
        small = explain(simulated_store(folder, cases // 10), cases // 10)
        store = simulated_store(folder, cases)
        large = explain(store, cases)
        peer = measure(["sqlite3", "-readonly", "-cmd", ".output /dev/null", store, GROUP_BY])
        report(f"explain on {cases:,} cases", large, "sqlite3's GROUP BY", peer.seconds)
        print(f"From a tenth of the cases, its time grows {large.seconds / small.seconds:.1f}-fold.")
        for shape in ("churn", "desktop-repeat"):
            explain_shape(folder, shape, cases, large)


if __name__ == "__main__":
    main()
