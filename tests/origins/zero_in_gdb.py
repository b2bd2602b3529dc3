"""Runs inside gdb. Stops the program in a function that is chosen at random, zeroes one pointer member of one of its
arguments, and lets it go on. Most tries do no harm; each that leaves a core adds a line to faults.jsonl."""

import json
import random
from pathlib import Path

import gdb

POINTERS = (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_REF)


def pointer_members(value):
    """The members that are set, each under the name of the class that declares it."""
    kind = value.type.strip_typedefs().unqualified()
    if kind.code != gdb.TYPE_CODE_STRUCT or not kind.name or kind.name.startswith(("std::", "__gnu_cxx::")):
        return
    for field in kind.fields():
        if not hasattr(field, "bitpos") or field.artificial:
            continue
        if field.is_base_class:
            yield from pointer_members(value[field])
        elif field.type.strip_typedefs().code == gdb.TYPE_CODE_PTR and int(value[field]) != 0:
            yield f"{kind.name}::{field.name}", value[field]


def members_of_arguments(frame):
    block = frame.block()
    while block.function is None:
        block = block.superblock
    for symbol in block:
        if symbol.is_argument and symbol.type.strip_typedefs().code in POINTERS:
            try:
                yield from pointer_members(symbol.value(frame).referenced_value())
            except gdb.error:
                continue


def run_quietly(command):
    return gdb.execute(command, to_string=True)


def functions_that_run(symbols):
    """Those of the program's functions that one run reaches with an argument that has a pointer member."""
    useful = []
    stops = [gdb.Breakpoint(function=symbol, qualified=True, internal=True) for symbol in symbols]
    hit = []
    gdb.events.stop.connect(lambda event: hit.extend(getattr(event, "breakpoints", [])))
    run_quietly("run")
    while gdb.selected_inferior().pid:
        if gdb.newest_frame().function() and any(members_of_arguments(gdb.newest_frame())):
            useful.append(hit[-1].location)
        while hit:
            hit.pop().delete()
        run_quietly("continue")
    for stop in stops:
        if stop.is_valid():
            stop.delete()
    return useful


def try_once(function, chance):
    """Returns the member that was zeroed, if the program then died of a bad address."""
    stop = gdb.Breakpoint(function)
    stop.ignore_count = chance.choice([0, 0, 1, 3, 10, 30])
    run_quietly("run")
    stop.delete()
    members = list(members_of_arguments(gdb.newest_frame())) if gdb.selected_inferior().pid else []
    if not members:
        return None
    name, member = chance.choice(members)
    gdb.selected_inferior().write_memory(int(member.address), bytes(member.type.sizeof))
    run_quietly("continue")
    if not gdb.selected_inferior().pid or gdb.parse_and_eval("$_siginfo.si_signo") != 11:
        return None
    address = int(gdb.parse_and_eval("(long) $_siginfo._sifields._sigfault.si_addr"))
    is_null = abs(address) < 1 << 16 and gdb.parse_and_eval("$_siginfo.si_code") == 1
    run_quietly("continue")
    return {"member": name, "is_null": bool(is_null)}


def main():
    settings = json.loads(Path("settings.json").read_text())
    for command in ["set confirm off", "set breakpoint pending off", "set breakpoint always-inserted on",
                    "set suppress-cli-notifications on", "handle SIGXCPU SIGALRM stop nopass",
                    "set exec-wrapper prlimit --cpu=1:2 --core=unlimited"]:
        run_quietly(command)
    chance = random.Random(settings["seed"])
    functions = functions_that_run(settings["symbols"])
    count = null_faults = 0
    while null_faults < settings["count"]:
        fault = try_once(chance.choice(functions), chance)
        for core in Path().glob("core*"):
            if not fault:
                core.unlink()
                continue
            count += 1
            null_faults += fault["is_null"]
            fault["core"] = str(core.rename(f"{count}.core").resolve())
            with open("faults.jsonl", "a") as faults:
                print(json.dumps(fault), file=faults)


main()
