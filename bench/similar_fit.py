"""Fits the weights in src/locate/similar/evidence.cpp, and prints them.

The weights decide how instructions are paired, and so what the evidence is. Paste them in and run this again until they
settle. It needs `ninja -C build similar_evidence`.
"""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.rebuilds import FITTED, ROOT, Paste, build, build_all, random_pastes, routine_name

Array = NDArray[np.float64]
PASTES_FOR_EACH_BUILD = {"hardened": 250, "O3": 250, "O1": 250, "clang": 150}
PASTES_FOR_EACH_STRANGER = 110
# Large files of other projects, so that the weights learn how much a search of much code finds by chance.
LARGE_FILES = [Path("/usr/lib/x86_64-linux-gnu/libstdc++.so.6"), Path("/usr/bin/python3"), Path("/usr/bin/gdb")]
# The terms that weigh the steps between pairs. A step that earned a reward would be taken for no reason.
STEP_TERMS = range(16, 23)


@dataclass(frozen=True)
class Trial:
    kind: str
    """A row for "none of these", then one for each candidate."""
    evidence: Array
    right_row: int


def trials(kind: str, pastes: list[Paste], files: list[Path]) -> list[Trial]:
    # Half have names and no bytes, and half the reverse.
    text = "".join((paste.text if i % 2 else paste.with_bytes) + "\f" for i, paste in enumerate(pastes))
    output = subprocess.run([ROOT / "build" / "similar_evidence", *files], input=text, text=True, check=True,
                            stdout=subprocess.PIPE).stdout
    found = []
    for paste, block in zip(pastes, output.split("\n\n")):
        rows = [line.split() for line in block.splitlines()]
        names = [routine_name(row[0]) for row in rows]
        found.append(Trial(kind, np.array([row[1:] for row in rows], dtype=float),
                           names.index(paste.routine) if paste.routine in names else 0))
    return found


def all_trials() -> list[Trial]:
    build_all(FITTED)
    jobs = []
    for seed, program in enumerate(FITTED):
        pastes = random_pastes(build(program, "original"), 1600, seed)
        for kind, count in PASTES_FOR_EACH_BUILD.items():
            jobs.append((kind, [pastes.pop() for _ in range(count)], [build(program, kind)]))
        for files in [[build(other, "hardened")] for other in FITTED if other != program] + [LARGE_FILES]:
            jobs.append(("unrelated", [pastes.pop() for _ in range(PASTES_FOR_EACH_STRANGER)], files))
        jobs.append(("among large files", pastes[:60], [build(program, "O3"), *LARGE_FILES]))
        shorter = random_pastes(build(program, "original"), 60, seed, length=6)
        longer = random_pastes(build(program, "original"), 60, seed, length=28)
        jobs.append(("other lengths", shorter + longer, [build(program, "O1")]))
        jobs.append(("unrelated", shorter + longer, [build(FITTED[seed - 1], "O1")]))
    with ThreadPoolExecutor(2) as pool:
        return [trial for found in pool.map(lambda job: trials(*job), jobs) for trial in found]


def chances(trial: Trial, weights: Array) -> Array:
    log_odds = trial.evidence @ weights
    odds: Array = np.exp(log_odds - log_odds.max())
    return odds / float(odds.sum())


def fit(found: list[Trial]) -> Array:
    """Multinomial logistic regression by Newton's method, with a small penalty on large weights."""
    size = found[0].evidence.shape[1]
    weights = np.zeros(size)
    free = np.ones(size, dtype=bool)
    penalty = 3.0
    for step in range(24):
        gradient, hessian = -penalty * weights, penalty * np.eye(size)
        for trial in found:
            chance = chances(trial, weights)
            centred = trial.evidence - chance @ trial.evidence
            gradient += centred[trial.right_row]
            hessian += centred.T @ (centred * chance[:, None])
        weights[free] += (0.5 if step < 10 else 1) * np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        for term in STEP_TERMS:
            if step >= 14 and weights[term] > -0.05:
                weights[term], free[term] = -0.05, False
    return weights


def main() -> None:
    found = all_trials()
    weights = fit(found)
    for kind in dict.fromkeys(trial.kind for trial in found):
        chosen = [trial for trial in found if trial.kind == kind]
        ranked = [(trial, chances(trial, weights)) for trial in chosen]
        shortlisted = sum(trial.right_row > 0 for trial in chosen)
        in_three = sum(trial.right_row > 0 and (chance[1:] > chance[trial.right_row]).sum() < 3
                       for trial, chance in ranked)
        confident = sum(chance[1:].max(initial=0) >= 0.5 for _, chance in ranked)
        print(f"{kind}: {shortlisted / len(chosen):.1%} shortlisted, {in_three / len(chosen):.1%} in the first three, "
              f"{confident / len(chosen):.1%} with a score of 0.5 or more")
    print(", ".join(f"{weight:.3f}" for weight in weights))


if __name__ == "__main__":
    main()
