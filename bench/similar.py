"""How often `locate` finds the true routine in another build, and what its scores are worth.

Arguments choose among the programs.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.measure import INQUEST
from bench.rebuilds import (FITTED, HELD_OUT, REBUILDS, Paste, build, build_all, random_pastes, routine_name,
                            routines_inlined_in)

PASTES = 200


@dataclass(frozen=True)
class Outcome:
    first_three: list[str]
    """Of the best similar routine; 0 if none is listed."""
    score: float
    is_first: bool


def search(paste: Paste, text: str, file: Path) -> Outcome:
    output = subprocess.run([INQUEST, "locate", "-", "--in", file, "--no-callers", "--json"], input=text, text=True,
                            capture_output=True).stdout
    result = json.loads(output)
    # A paste that matches is never given similar routines, even if it matches in the wrong routine.
    names = list(dict.fromkeys(routine_name(one["symbol"] or "") for one in result["matches"] + result["similar"]))
    return Outcome(names[:3], result["similar"][0]["score"] if result["similar"] else 0,
                   names[:1] == [paste.routine])


def search_all(pastes: list[Paste], file: Path) -> list[Outcome]:
    """Half of the pastes have names and no bytes, and half the reverse."""
    texts = [paste.text if i % 2 else paste.with_bytes for i, paste in enumerate(pastes)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda paste, text: search(paste, text, file), pastes, texts))


def share(flags: list[bool]) -> str:
    return f"{sum(flags) / max(len(flags), 1):.1%}"


def main() -> None:
    programs = FITTED + HELD_OUT
    build_all([program for program in programs if program.name in (sys.argv[1:] or [program.name])])
    held_out = []
    for index, program in enumerate(programs):
        if program.name not in (sys.argv[1:] or [program.name]):
            continue
        # The fit uses small seeds.
        pastes = random_pastes(build(program, "original"), PASTES, 1000 + index)
        inlined = routines_inlined_in(build(program, "original"), pastes)
        results = {kind: search_all(pastes, build(program, kind)) for kind in REBUILDS}
        stranger = next(other for other in HELD_OUT if other != program)
        unrelated = search_all(pastes, build(stranger, "hardened"))
        print(f"{program.name}: its routine in the first three (or one inlined there)")
        for kind, found in results.items():
            print(f"  {kind} {share([paste.routine in one.first_three for paste, one in zip(pastes, found)])}",
                  f"({share([bool(own & set(one.first_three)) for own, one in zip(inlined, found)])})")
        print(f"  in {stranger.name}: listed {share([one.score > 0 for one in unrelated])},",
              f"0.5 or more {share([one.score >= 0.5 for one in unrelated])}", flush=True)
        if program in HELD_OUT:
            held_out += [one for found in [*results.values(), unrelated] for one in found]
    for low, high in [(0.01, 0.2), (0.2, 0.5), (0.5, 0.8), (0.8, 0.95), (0.95, 1)]:
        right = [one.is_first for one in held_out if low <= one.score < high]
        print(f"programs not fitted to, score {low} to {high}: {share(right)} of {len(right)} are right")


if __name__ == "__main__":
    main()
