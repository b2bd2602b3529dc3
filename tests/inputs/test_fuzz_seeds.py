"""The fuzzer's seeds are valid inputs. A seed that is refused at its first bytes gives the fuzzer no coverage."""

import json
import re

import pytest

from tests.fuzz.seeds import SEEDS
from tests.support import inquest, locate_listing

# The seeds that inquest refuses: an x86-64 core marked as AArch64, and two cases whose packed fields only the fuzz
# target can assemble; and a form, which only the server takes.
MAX_REFUSED = {"core": 1, "jsonl": 2, "form-or-image": 1}


def write_files(seed, folder):
    """Splits a seed into its files, as tests/fuzz/targets.cpp does."""
    folder.mkdir()
    first, *rest = re.split(rb"\n==> ([\w.]+) <==\n", seed.encode() if isinstance(seed, str) else seed)
    files = {folder / name.decode(): content for name, content in zip([b"input", *rest[::2]], [first, *rest[1::2]])}
    for path, content in files.items():
        path.write_bytes(content)
    return list(files)


def command_for(target, files, listing):
    """The command that reads this target's input, and a field of its JSON that is not empty once input was read."""
    main, *others = files
    db = ["--db", main.with_name("cases.db")]
    if target == "log":
        return ["stacks", *files], "threads"
    if target == "crash-log":
        return ["ingest", "--logs", main, *db], "added"
    if target == "snippet":
        text = main.read_bytes()
        return ["locate", *(["--bytes", text[1:].decode()] if text[:1] == b"=" else [main]), "--in", listing], None
    if target in ("listing", "binary"):
        return ["locate", "--bytes", "c3", "--in", main], "matches"
    if target == "csv":
        inquest("import", "-", *db, input=b'{"id":"a","mechanism":"abort","stack":["f"],"host":"n1"}')
        return ["explain", "--fleet", main, *db], None
    if target == "form-or-image":
        return ["locate", "--bytes", "c3", "--in", listing, "--sysroot", main], None
    if target == "jsonl":
        return ["import", main, *db], None
    return ["ingest", main, *(part for path in others for part in ("--symbols", path)), *db], "added"


@pytest.mark.parametrize("target", SEEDS)
def test_seeds_are_read(kernel_cores, tmp_path, target):
    listing = tmp_path / "service.cod"
    listing.write_bytes(locate_listing.service_listing(fillers=1))
    seeds = list(SEEDS[target](tmp_path))
    refused = {}
    for number, seed in enumerate(seeds):
        command, field = command_for(target, write_files(seed, tmp_path / f"seed{number}"), listing)
        result = json.loads(inquest(*command, "--json", status=None).stdout)
        if "error" in result or result.get("failed") or (field and not result[field]):
            refused[number] = result.get("error") or result.get("failed") or f"no {field}"
    assert len(seeds) >= 5 and len(refused) <= MAX_REFUSED.get(target, 0), refused
