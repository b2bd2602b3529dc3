"""Crashes other people's programs by zeroing one pointer member while they run, so that the truth is known."""

import json
import re
import subprocess
from pathlib import Path

from tests.support import PATIENCE, run


def debug_file(program):
    """Where a Debian package puts it; or else the program itself."""
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program))[1]
    installed = Path(f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    return installed if installed.exists() else program


def zero_members(command, folder, count, seed):
    """Each fault has its `core`, the `member` that was zeroed, and whether the address that faulted `is_null`.
    There are `count` for which it is. In the others the zero did other damage first."""
    # Weak symbols are C++'s inline functions, of which the standard library's are left out.
    functions = re.compile(r"^\w+ (?:[tT] |W (?=_Z(?!N?K?St|N?K?9__gnu|N?K?Sa)))(\w+)$", re.MULTILINE)
    symbols = functions.findall(run("nm", debug_file(command[0])))
    (folder / "settings.json").write_text(json.dumps({"seed": seed, "count": count, "symbols": symbols}))
    finished = subprocess.run(
        ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-x", Path(__file__).with_name("zero_in_gdb.py"),
         "--args", *command], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=5 * PATIENCE)
    assert finished.returncode == 0, finished.stderr[-2000:]
    return [json.loads(line) for line in (folder / "faults.jsonl").read_text().splitlines()]
