"""Fixtures that run a test on each engine, and seeded cases to fill a store with. PYTEST_DONT_REWRITE"""

import itertools
import json
import random
import subprocess

import pytest

from tests.support.clickhouse import Cluster, unpack
from tests.support import inquest, inquest_json

MARCH = 1772323200
AWKWARD = [
    "it's",
    'a "quote"',
    "back\\slash\\",
    "tab\there",
    "line\nbreak",
    "\033[2J\u009b",
    "'); DROP TABLE names; --",
    "<b>&amp;",
    "=1+1",
    "naïve 名前 🙂",
    "\\N",
    " spaced ",
]


@pytest.fixture(scope="session")
def clickhouse(tmp_path_factory):
    try:
        root = unpack()
    except subprocess.CalledProcessError as error:
        pytest.skip(f"Debian's ClickHouse cannot be downloaded: {error.stderr}")
    with Cluster(root, tmp_path_factory.mktemp("clickhouse")) as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "clickhouse"])
def new_db(request, tmp_path):
    """Gives the flags of another store that does not exist yet, each time it is called."""
    if request.param == "clickhouse":
        cluster = request.getfixturevalue("clickhouse")
        return lambda: ["--db", cluster.new_url()]
    numbers = itertools.count()
    return lambda: ["--db", tmp_path / f"store{next(numbers)}.db"]


def case(case_id, **fields):
    return {"id": case_id, "mechanism": "null-dereference", "stack": ["Tree::update", "main"], **fields}


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def put(db, records, *flags, **options):
    return inquest_json("import", "-", *flags, *db, input=as_lines(records), **options)


def exported(db, *flags):
    """The cases, then the other records that their lines carried."""
    lines = [json.loads(line) for line in inquest("export", *flags, *db).stdout.split("\n")[:-1]]
    return lines + [record for line in lines for record in line.pop("records", [])]


def labels_of(db):
    return {line["id"]: line["labels"] for line in exported(db, "--cases-only")}


def random_cases(seed, count):
    """With loops, shared and unique labels, awkward text, and any optional field missing."""
    rng = random.Random(seed)
    functions = [f"ns::f{n}(int)" for n in range(5)] + ["abort", "??", rng.choice(AWKWARD)]
    for number in range(count):
        optional = {
            "time": MARCH + rng.choice([rng.randrange(4000), rng.randrange(10 * 86400)]),
            "program": rng.choice(["server", "worker"]),
            "signal": rng.choice(["SIGSEGV", "SIGABRT"]),
            "message": rng.choice(AWKWARD),
            "path": f"/cores/{rng.choice(AWKWARD)}/{number}",
            "fault_address": hex(rng.getrandbits(64)),
            "modules": [{"name": f"lib{n}.so", "version": rng.choice(["1.0", "1.0", "2.0", None])} for n in range(3)],
            "measurements": {"cpu": rng.randrange(4), "pc": hex(rng.getrandbits(64)), "access": rng.choice(AWKWARD)},
        }
        labels = {
            "host": f"h{rng.randrange(6)}",
            "region": rng.choice(["west", "east"]),
            "request": f"r{rng.randrange(count * 2)}",
            rng.choice(AWKWARD): rng.choice(AWKWARD),
        }
        frame = {"function": rng.choice(functions), "module": "server", "file": "a.cpp", "line": rng.randrange(3)}
        yield case(
            f"{rng.getrandbits(40):x}{rng.choice(['', 'é', chr(39)])}",
            mechanism=rng.choice(["null-dereference", "assertion", "bit-flip", "our-own"]),
            stack=rng.choice([[], [frame, "main"], rng.sample(functions, 2), ["spin"], ["spin"]]),
            labels={key: value for key, value in labels.items() if rng.random() < 0.9},
            **{key: value for key, value in optional.items() if rng.random() < 0.8},
        )


def other_records():
    reports = [
        {
            "record": "host-report",
            "host": f"h{host}",
            "time": MARCH + hour * 3600,
            "labels": {"kernel": f"6.{hour // 99}"},
        }
        for host in range(6)
        for hour in range(0, 240, 6)
    ]
    return reports + [
        {"record": "note", "cluster": "abc", "time": MARCH, "text": AWKWARD[4], "status": "fixed", "build": "2.4"},
        {"record": "move", "from": "abc", "to": "def", "cases": 3},
        {"record": "announcement", "subject": "cluster abc"},
    ]


@pytest.fixture
def either_db(new_db):
    return new_db()
