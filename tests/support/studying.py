"""Small imported populations, of an id, a mechanism, a stack, labels, modules and a time. PYTEST_DONT_REWRITE"""

import json
import random
from datetime import datetime, timedelta, timezone

import pytest

from tests.support import inquest, inquest_json

START = datetime(2026, 3, 2, tzinfo=timezone.utc)
HOSTS = [f"h{n:03}" for n in range(100)]
DAYS = 20


def region(host):
    return "west" if int(host[1:]) < 70 else "east"


def at(day):
    return (START + timedelta(days=day)).strftime("%Y-%m-%dT%H:%M:%SZ")


def day_of(text):
    return (datetime.fromisoformat(text) - START) / timedelta(days=1)


class Crashes:
    def __init__(self, db, folder):
        self.db, self.folder = db, folder
        self.lines = []
        self.random = random.Random(7)
        self.environment = lambda host, day: {}

    def add(self, site, count, hosts=HOSTS, days=(0, DAYS), when=None, callers=("serve",), **fields):
        for number in range(count):
            host = self.random.choice(hosts)
            day = when(number) if when else self.random.uniform(*days)
            environment = self.environment(host, day)
            self.lines.append(
                {
                    "id": f"c{len(self.lines)}",
                    "time": at(day),
                    "mechanism": "null-dereference",
                    "stack": [site, *callers],
                    "labels": {"host": host, **environment.get("labels", {})},
                    "modules": [{"name": n, "version": v} for n, v in environment.get("modules", {}).items()],
                    **fields,
                }
            )

    def background(self, **options):
        for number in range(5):
            self.add(f"other{number}", 60, **options)

    def fleet(self, rows, header="host,region,hours"):
        path = self.folder / "fleet.csv"
        path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]), "utf-8")
        return "--fleet", path

    def store(self):
        inquest("import", "-", *self.db, input="\n".join(map(json.dumps, self.lines)).encode())

    def explain(self, *flags):
        self.store()
        self.study = inquest_json("explain", *self.db, *flags)
        return {cluster["site"]: cluster for cluster in self.study["clusters"] if not cluster["parent"]}


@pytest.fixture
def crashes(db, tmp_path):
    return Crashes(db, tmp_path)


def named(features):
    return [(feature["feature"], feature["value"]) for feature in features]


def with_a_library(host, day):
    return {"modules": {"libx.so": "1"} if host >= "h075" else {}}
