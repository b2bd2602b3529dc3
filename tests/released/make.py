"""python3 -m tests.released.make VERSION: stores what today's inquest writes, for every later one to open.

Run it once, when a format's version is released. The cores are real; the hosts, times and imported cases are made up.
"""

import json
import lzma
import sys
import tempfile
from pathlib import Path

from demo.cores import collect_core
from tests.support.parking import dump, parked
from tests.released.answers import stacks_answers, stored_answers
from tests.support.storing import AWKWARD, case, put
from tests.support import ROOT, Programs, inquest, inquest_json

CRASHES = [("null_read", "none"), ("null_write", "reraise"), ("uncaught_error", "none"), ("failed_assertion", "none"),
           ("skewed_return", "none")]
NO_PATHS = f"-ffile-prefix-map={ROOT}=."


def add_dumps(folder, db):
    """Gives the saved stacks of a deadlock."""
    programs = Programs(folder)
    for number, (mode, handler) in enumerate(CRASHES):
        flags = ["-m32"] if number == 0 else []
        collect_core([programs.crasher(NO_PATHS, *flags), mode, handler, "main"], folder / "cores" / mode, env={})
        inquest("ingest", folder / "cores" / mode, f"--label=host=h{number % 2}",
                f"--label=time=2026-03-0{number + 1}T10:00:00Z", *db)
    with parked(programs.build("parked.cpp", NO_PATHS), folder / "hung", "deadlock") as process:
        core = dump(process)
    inquest("ingest", core, "--no-memory", *db)
    return inquest("stacks", "-", "--save", "-", input=core.read_bytes()).stdout.encode()


def add_records(db):
    put(db, [
        case(f"imported{number}", time=f"2026-03-01T{number:02}:00:00Z", labels={"host": f"h{number % 3}", "odd": text},
             modules=[{"name": "libunwind.so.8", "version": "1.6.2"}], measurements={"queue": number})
        for number, text in enumerate(AWKWARD)
    ])
    cluster = inquest_json("clusters", *db)["clusters"][0]["id"]
    put(db, [
        {"record": "host-report", "host": "h1", "time": "2026-03-01T09:00:00Z", "labels": {"kernel": "6.1"}},
        {"record": "note", "cluster": cluster, "time": "2026-03-02T09:00:00Z", "text": "Fixed.", "status": "fixed"},
        {"record": "move", "from": "an-old-id", "to": cluster, "cases": 2},
        {"record": "announcement", "subject": cluster},
    ])


def main(version):
    with tempfile.TemporaryDirectory() as name:
        database = Path(name) / "cases.db"
        db = ["--db", database]
        saved = add_dumps(Path(name), db)
        add_records(db)
        files = {
            "cases.db": database.read_bytes(),
            "export.jsonl": inquest("export", *db).stdout.encode(),
            "saved.stacks": saved,
            "answers.json": json.dumps({"store": stored_answers(db), "stacks": stacks_answers(saved)}).encode(),
        }
    target = Path(__file__).parent / version
    target.mkdir()
    for name, content in files.items():
        (target / f"{name}.xz").write_bytes(lzma.compress(content))


if __name__ == "__main__":
    main(*sys.argv[1:])
