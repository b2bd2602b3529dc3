"""How to ask each debugger for all stacks with lines and inlined frames, and whether it agrees with inquest."""

import json
import re
from pathlib import Path
from typing import Optional

from bench.measure import INQUEST, measure
from demo.cores import Argument

DRGN_SCRIPT = """
import drgn, sys
program = drgn.Program()
program.set_core_dump(sys.argv[1])
try:
    program.load_debug_info(sys.argv[2:], default=True)
except drgn.MissingDebugInfoError:
    pass
for thread in program.threads():
    try:
        print(thread.stack_trace())
    except Exception as error:
        print(error)
"""


def peer_commands(program: Path, core: Path, debug_folder: Optional[Path] = None) -> dict[str, list[Argument]]:
    """`debug_folder` is laid out like /usr/lib/debug."""
    folders = [*([str(debug_folder)] if debug_folder else []), "/usr/lib/debug"]
    debug_files: list[Argument] = []
    if debug_folder:
        for module in json.loads(measure([INQUEST, "show", core, "--json"]).output)["modules"]:
            debug_files += debug_folder.glob(f".build-id/{module['build_id'][:2]}/{module['build_id'][2:]}.debug")
    gdb = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off"]
    gdb += ["-iex", "set debug-file-directory " + ":".join(folders)]
    lldb = ["lldb-19", "-x", "-b", "-O", "settings set target.debug-file-search-paths " + " ".join(folders)]
    eu_stack = ["eu-stack", "-i", "-s", "--debuginfo-path", ":".join(folders)]
    return {
        "gdb": [*gdb, "-ex", "thread apply all bt", program, core],
        "eu-stack -i -s": [*eu_stack, "-e", program, "--core", core],
        "lldb": [*lldb, "-c", core, program, "-o", "bt all"],
        "drgn": ["/usr/bin/python3", "-c", DRGN_SCRIPT, core, *debug_files],
    }


def agreement(case: str, peer_output: str) -> float:
    """The share of the source lines in `inquest show --json` that the peer prints too."""
    frames = [frame for thread in json.loads(case)["threads"] for frame in thread["frames"] if frame["line"]]
    ours = {f"{Path(frame['file']).name}:{frame['line']}" for frame in frames}
    return len(ours & set(re.findall(r"[\w.+-]+:\d+", peer_output))) / len(ours)
