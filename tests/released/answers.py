"""What inquest says of a stored folder: its database, and its saved stacks."""

from tests.support import inquest_json, sql

VIEWS = {"cases": "id", "frames": "case_id, level", "modules": "case_id, name", "labels": "case_id, key"}


def stored_answers(db):
    """The packed parts of a case are read through `show`, as their bytes may be packed differently later."""
    lines = inquest_json("export", *db)["cases"]
    return {
        "export": [{key: value for key, value in line.items() if key not in ("derived", "observed")} for line in lines],
        "clusters": inquest_json("clusters", "--cases", *db)["clusters"],
        "show": {line["id"]: inquest_json("show", line["id"], *db) for line in lines},
        "memory": sql(db, "SELECT id, word(id, sp) AS top, word(id, sp + 64) AS deeper FROM cases ORDER BY id"),
        **{view: sql(db, f"SELECT * FROM {view} ORDER BY {order}") for view, order in VIEWS.items()},
    }


def stacks_answers(saved):
    result = inquest_json("stacks", "-", input=saved)
    return {key: result[key] for key in ("threads", "unique", "stacks", "deadlocks", "locks", "sources")}
