"""Checks that a ClickHouse store answers as SQLite does."""

from tests.support import inquest, inquest_json
from tests.support.storing import exported, other_records, put, random_cases

QUESTIONS = [
    ["clusters", "--cases"],
    ["clusters", "--since", "2026-03-03", "--label", "region=west"],
    ["explain"],
    ["explain", "--until", "2026-03-02"],
    ["explain", "--where", "signal = 'SIGABRT' AND cpu < 2 -- a comment"],
    ["explain", "--machine", "region", "--timelines"],
    ["compare", "region=west", "region=east"],
    ["export"],
    ["sql", "SELECT * FROM cases ORDER BY id;"],
    ["sql", "SELECT * FROM frames ORDER BY case_id, level"],
    ["sql", "SELECT * FROM modules ORDER BY case_id, name"],
    ["sql", "SELECT * FROM labels ORDER BY case_id, key"],
    [
        "sql",
        "SELECT host, count(*) AS n, avg(cpu) AS a FROM cases WHERE host > '' AND time >= '2026-03-04' "
        "GROUP BY host ORDER BY host",
    ],
]


def assert_same_answers(url, db):
    """Fills both stores alike, changes both alike, and asks both every question."""
    stores = [["--db", url], db]
    for store in stores:
        put(store, list(random_cases(11, 1500)) + other_records())
        inquest("label", "--label", "host=h1", "--set", "bios=2", "--remove", "region", *store)
    for question in QUESTIONS:
        ours, theirs = (inquest_json(*question, *store) for store in stores)
        assert ours == theirs, question
    ours, theirs = (inquest("export", "--format", "csv", *store).stdout for store in stores)
    assert ours == theirs
    ours, theirs = (inquest_json("prune", "--before", "2026-03-04", "--yes", *store) for store in stores)
    assert ours == theirs and exported(stores[0]) == exported(db)
