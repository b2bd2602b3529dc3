"""Truncates a real core in the middle of a stack."""

import os

from tests.support import inquest_json
from tests.support.elf_core import file_offset


def stack_pointer(case):
    return int(case["registers"].get("rsp") or case["registers"]["esp"], 16)


def cuts_through_the_stack(core, sp, reach, step=None):
    """Truncates the core at each word, or each `step` bytes, above `sp`, from the top down. Gives distance and case."""
    offset = file_offset(core, sp)
    for distance in range(reach, 0, -(step or (8 if sp >> 32 else 4))):
        os.truncate(core, offset + distance)
        yield distance, inquest_json("show", core)
