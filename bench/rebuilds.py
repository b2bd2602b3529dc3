"""Other people's programs, each built in several ways, and random pastes from their gcc -O2 builds."""

import os
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES = Path(os.environ.get("INQUEST_PEERS", ROOT / "build" / "peers")) / "sources"
FOLDER = ROOT / "build" / "rebuilds"
HARDENING = ["-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer", "-fstack-protector-strong",
             "-fstack-clash-protection", "-fcf-protection", "-D_FORTIFY_SOURCE=2", "-Wl,-z,now"]
BUILDS = {"original": ["gcc", "-O2", "-g1"], "hardened": ["gcc", "-O2", *HARDENING], "O3": ["gcc", "-O3"],
          "O1": ["gcc", "-O1"], "clang": ["clang-19", "-O2"]}
REBUILDS = list(BUILDS)[1:]


@dataclass(frozen=True)
class Program:
    name: str
    files: list[str]
    """A pattern for the files to leave out."""
    without: str
    flags: list[str]


# The weights of the similar search are fitted to the first list only.
FITTED = [
    Program("lua", ["lua5.4-*/src/*.c"], "luac", ["-DLUA_USE_LINUX"]),
    Program("ninja", ["ninja-build-*/src/*.cc"], r"test|bench|win32|browse|\.in\.", ["-DNDEBUG"]),
    Program("duktape", ["duktape-*/src/duktape.c"], "^$", ["-shared", "-fPIC"]),
    Program("zlib", ["zlib-*/*.c"], "^$", ["-shared", "-fPIC", "-DHAVE_UNISTD_H"]),
]
HELD_OUT = [
    Program("sqlite", ["sqlite3-*/sqlite3.c"], "^$", ["-shared", "-fPIC", "-fvisibility=protected"]),
    Program("re2", ["re2-*/re2/*.cc", "re2-*/util/rune.cc", "re2-*/util/strutil.cc"], "^$", ["-shared", "-fPIC"]),
]


def build(program: Program, kind: str) -> Path:
    output = FOLDER / f"{program.name}-{kind}"
    if not output.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        files = [file for pattern in program.files for file in sorted(SOURCES.glob(pattern))
                 if not re.search(program.without, file.name)]
        assert files, "run scripts/setup-peers sources"
        subprocess.run([*BUILDS[kind], *program.flags, "-w", "-I", files[0].parents[1], *files, "-lm", "-lstdc++",
                        "-o", output], check=True)
    return output


def build_all(programs: list[Program]) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda job: build(*job), [(program, kind) for program in programs for kind in BUILDS]))


def routine_name(symbol: str) -> str:
    """Without the suffix of a clone, such as ".isra.0"."""
    return symbol.split(".")[0]


@dataclass(frozen=True)
class Paste:
    routine: str
    """As gdb shows code that has symbols: no bytes, and callees by name. The routine's own name is left out."""
    text: str
    """As a debugger shows code without symbols: bytes and no names."""
    with_bytes: str


def random_pastes(file: Path, count: int, seed: int, length: int = 12) -> list[Paste]:
    """Each run of `length` instructions within one routine is equally likely."""
    listing = subprocess.run(["objdump", "-d", "--insn-width=16", "-j", ".text", file], check=True, capture_output=True,
                             text=True).stdout
    runs = []
    for symbol, body in re.findall(r"^[0-9a-f]+ <(.*)>:\n((?:.+\n)+)", listing, re.M):
        lines = re.findall(r"^ *([0-9a-f]+):\t([0-9a-f ]+)\t(.*)$", body, re.M)
        runs += [(symbol, lines, start) for start in range(len(lines) - length + 1)]
    pastes = []
    for symbol, lines, start in random.Random(seed).sample(runs, count):
        own_name = re.compile(rf" <{re.escape(routine_name(symbol))}(\.[^>]*|\+[^>]*)?>")
        chosen = lines[start:start + length]
        pastes.append(Paste(
            routine_name(symbol),
            "".join(f"  {address}:\t{own_name.sub('', text)}\n" for address, _, text in chosen),
            "".join(f"  {address}:\t{code}\t{text.split(' <')[0]}\n" for address, code, text in chosen)))
    return pastes


def routines_inlined_in(file: Path, pastes: list[Paste]) -> list[set[str]]:
    """For each paste, every routine that the source of one of its instructions is in."""
    addresses = [re.findall(r"^ *([0-9a-f]+):", paste.text, re.M) for paste in pastes]
    output = subprocess.run(["addr2line", "-afi", "-e", file], input="\n".join(sum(addresses, [])), check=True,
                            capture_output=True, text=True).stdout
    chains = iter(re.split(r"(?m)^0x[0-9a-f]+\n", output)[1:])
    return [{paste.routine, *(routine_name(name) for _ in own for name in next(chains).splitlines()[::2])}
            for paste, own in zip(pastes, addresses)]
