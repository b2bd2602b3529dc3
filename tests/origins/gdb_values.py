"""Compares the scalar variables that inquest shows with those that gdb prints."""

import json
from collections import Counter

from tests.support import crashing_frames, gdb, inquest_json

# Prints, for each frame, its address and its scalars as `bt full` would. gdb's tail-call frames are not on the stack.
PRINT_SCALARS = """python
import json
SCALARS = [gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_BOOL, gdb.TYPE_CODE_ENUM, gdb.TYPE_CODE_FLT,
           gdb.TYPE_CODE_PTR]
def scalars(frame):
    block = frame.block()
    while block is not None:
        for symbol in block:
            if (symbol.is_argument or symbol.is_variable) and symbol.type.strip_typedefs().code in SCALARS:
                try:
                    text = symbol.value(frame).format_string()
                except gdb.error:
                    continue
                if not text.startswith("<"):
                    yield symbol.name, text
        block = None if block.function else block.superblock
frames, frame = [], gdb.newest_frame()
while frame is not None:
    if frame.type() != gdb.TAILCALL_FRAME and frame.function() is not None:
        frames.append([hex(frame.pc()), frame.function().name, list(scalars(frame))])
    frame = frame.older()
print(json.dumps(frames))
end"""


def is_same(ours, text):
    """gdb may drop a byte from a string that ends in the middle of a character; the pointer must still agree."""
    return ours.split()[0] == text.split()[0] if "<incomplete sequence" in text else ours == text


def compare_with_gdb(program, core, folder):
    """Counts gdb's values as same, lost or different, and lists those that are not the same."""
    script = folder / "scalars.gdb"
    script.write_text(PRINT_SCALARS)
    ours = crashing_frames(inquest_json("show", "--variables", core))
    counts, others = Counter(), []
    for address, function, scalars in json.loads(gdb("-x", script, program, core).splitlines()[-1]):
        # gdb leaves out the frames of inlined calls that have only just been entered.
        short = function.split("(")[0].split("<")[0].split("::")[-1].removeprefix("__GI_").strip("_")
        index = next((i for i, one in enumerate(ours) if one["address"] == address and short in one["function"]), None)
        variables = [] if index is None else ours[index].get("variables", [])
        ours = ours if index is None else ours[index + 1:]
        for name, text in scalars:
            own = next((one for one in variables if one["name"] == name), None)
            variables = [one for one in variables if one is not own]
            value = own and own["value"]
            verdict = "lost" if value is None else "same" if is_same(value, text) else "different"
            counts[verdict] += 1
            if verdict != "same":
                others.append((verdict, core.name, function, name, text, value))
    return counts, others
