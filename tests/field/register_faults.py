"""Crashes real programs with random faults in their registers."""

import random
import subprocess

from tests.field.workshop import installed
from tests.support import PATIENCE

WORKLOADS = {
    "python": ["/usr/bin/python3", "-c", "import json, re\nwhile True: re.sub(r'\\d', 'x', json.dumps("
               "{str(n): sorted(range(n), key=lambda k: -k) for n in range(40)}))"],
    "perl": ["perl", "-e", "while (1) { my %h = map { $_ => 'v' x $_ } 1 .. 60; my $s = join ',', sort keys %h; "
             "$s =~ s/(\\d)/<$1>/g }"],
    "sqlite": ["sqlite3", ":memory:", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
               "SELECT count(*) FROM (SELECT DISTINCT printf('%x', i * i % 9973) FROM n)"],
    "xz": ["xz", "-0", "-c", "/dev/urandom"],
    "bash": ["bash", "-c", "f() { local s=${1//1/22}; a[${#s}]=$((i * 3)); }; while ((++i)); do f \"$i\"; done"],
}


def crash_by_a_fault(shop, injector, seed):
    """The core, or None if the program survived or exited. Its folder also gets the list of faults."""
    name, *arguments = random.Random(seed).choice(list(WORKLOADS.values()))
    folder = shop.new_folder()
    with open(folder / "faults", "w") as faults:
        finished = subprocess.run(
            ["sh", "-c", 'ulimit -c unlimited; ulimit -v 500000; exec "$@"', "sh", injector, str(seed), installed(name),
             *arguments], cwd=folder, stdout=faults, stderr=subprocess.DEVNULL, timeout=PATIENCE)
    return next(folder.glob("core*"), None) if finished.returncode == 0 else None
