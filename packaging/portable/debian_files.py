"""Finds shared libraries in a Debian root, and the licence notices of the packages that they come from."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def loader_of(program: Path) -> str:
    return str(re.findall(r"interpreter: (.*)]", output_of("readelf", "--program-headers", program))[0])


@dataclass(frozen=True)
class DebianRoot:
    """This machine's root, or the sysroot of a cross build."""

    path: Path
    cpu: str

    def find(self, name: str, folders: Iterable[str] = ()) -> Path:
        for folder in folders or (f"usr/lib/{self.cpu}-linux-gnu", f"lib/{self.cpu}-linux-gnu", "usr/lib"):
            if (self.path / folder / name).exists():
                return self.path / folder / name
        raise SystemExit(f"{name} was not found under {self.path}")

    def libraries_of(self, *programs: Path) -> dict[str, Path]:
        """Each library that the programs load, directly or not, by soname. The loader is among them."""
        found: dict[str, Path] = {}
        unread = list(programs)
        while unread:
            for name in re.findall(r"Shared library: \[(.*)]", output_of("readelf", "--dynamic", unread.pop())):
                if name not in found:
                    found[name] = self.find(name)
                    unread.append(found[name])
        return found


def packages_of(libraries: Iterable[str]) -> set[str]:
    """The owners of this machine's libraries of these names. Another CPU's packages have the same notices."""
    triplet = output_of("dpkg-architecture", "--query", "DEB_HOST_MULTIARCH").strip()
    patterns = [f"*/{triplet}/{name}" for name in libraries if not name.startswith("ld-linux")]
    return set(re.findall(r"(?m)^([^:\s]+)\S*: ", output_of("dpkg-query", "--search", *patterns)))


def notices_of(packages: Iterable[str]) -> dict[str, bytes]:
    """The files of a `licenses` folder. Debian's notices refer to the common licences, so those are included."""
    packages = sorted(packages)
    files = {f"{package}.txt": Path("/usr/share/doc", package, "copyright").read_bytes() for package in packages}
    for path in Path("/usr/share/common-licenses").iterdir():
        files[f"common-licenses/{path.name}"] = path.read_bytes()
    sources = output_of("dpkg-query", "--show", "-f", "${Package}: ${source:Package}=${source:Version}\\n", *packages)
    heading = "These Debian packages are included unchanged. `apt-get source NAME=VERSION` gets the source of each.\n\n"
    return files | {"SOURCES.txt": (heading + sources).encode()}
