"""Truncates a real core in the middle of a stack."""

import os

from tests.support import inquest_json, run


def stack_pointer(case):
    return int(case["registers"].get("rsp") or case["registers"]["esp"], 16)


def file_offset(core, address):
    loads = (line.split() for line in run("readelf", "-lW", core).splitlines() if " LOAD " in line)
    segments = ((int(load[1], 16), int(load[2], 16), int(load[4], 16)) for load in loads)
    return next(offset + address - start for offset, start, size in segments if start <= address < start + size)


def cuts_through_the_stack(core, sp, reach, step=None):
    """Truncates the core at each word, or each `step` bytes, above `sp`, from the top down. Gives distance and case."""
    offset = file_offset(core, sp)
    for distance in range(reach, 0, -(step or (8 if sp >> 32 else 4))):
        os.truncate(core, offset + distance)
        yield distance, inquest_json("show", core)
