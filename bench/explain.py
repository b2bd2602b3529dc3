"""`explain` compared with the sqlite3 shell's GROUP BY, on simulated cases from 5,000 hosts with 80 modules each."""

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


def simulated_store(folder: Path, cases: int) -> Path:
    store = folder / f"{cases}.db"
    if not store.exists():
        with subprocess.Popen([SIMULATE, "cases", SEED, str(cases)], stdout=subprocess.PIPE) as source:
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


if __name__ == "__main__":
    main()
