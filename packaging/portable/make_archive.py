"""Writes the portable archive and the OCI image into the build folder, in which CMake's target `portable` runs it."""

import argparse
import subprocess
from pathlib import Path
from typing import Mapping

from debian_files import DebianRoot, loader_of, notices_of, packages_of
from oci_image import tar_of, write_image

SOURCE = Path(__file__).resolve().parents[2]
# Their code is in the program, though no file of theirs is named when it is linked.
COMPILED_IN = {"libboost-dev", "libcli11-dev", "libeigen3-dev", "libjs-chart.js", "llvm-19-dev", "node-dagre-layout",
               "node-graphlibrary", "node-lodash"}


def under(folder: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {f"{folder}/{name}": content for name, content in files.items()}


def contents(paths: Mapping[str, Path]) -> dict[str, bytes]:
    return {name: path.read_bytes() for name, path in paths.items()}


def portable_files(root: DebianRoot, static_libraries: list[Path]) -> dict[str, bytes]:
    """packaging/portable/launcher.cpp relies on this layout."""
    program = Path("portable_program")
    libraries = root.libraries_of(program)
    notices = notices_of(COMPILED_IN | packages_of([*libraries, *(path.name for path in static_libraries)]))
    loader = libraries.pop(Path(loader_of(program)).name)
    manual = [SOURCE / "README.md", SOURCE / "LICENSE", *filter(Path.is_file, (SOURCE / "docs").rglob("*"))]
    examples = [SOURCE / "packaging/collect.conf", *SOURCE.glob("packaging/systemd/*"),
                *SOURCE.glob("packaging/kubernetes/*")]
    return {
        "bin/inquest": Path("portable_launcher").read_bytes(),
        **under("lib/inquest", contents({"inquest": loader, "program": program, **libraries})),
        **under("share/doc/inquest", contents({str(path.relative_to(SOURCE)): path for path in manual + examples})),
        **under("share/doc/inquest/licenses", notices),
    }


def system_files(root: DebianRoot) -> dict[str, bytes]:
    """The DaemonSet needs a shell and cp to install the kernel's handler on its node."""
    tools = {"bin/sh": root.find("dash", ["usr/bin", "bin"]), "bin/cp": root.find("cp", ["usr/bin", "bin"])}
    libraries = root.libraries_of(*tools.values())
    loader = loader_of(tools["bin/sh"])
    certificates = sorted(Path("/usr/share/ca-certificates/mozilla").glob("*.crt"))
    return {
        **under("usr/share/licenses", notices_of({"ca-certificates", "coreutils", "dash"} | packages_of(libraries))),
        **contents({**tools, loader[1:]: libraries.pop(Path(loader).name)}),
        **under("lib", contents(libraries)),
        "etc/ssl/certs/ca-certificates.crt": b"".join(path.read_bytes() for path in certificates),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", required=True)
    parser.add_argument("--cpu", required=True)
    parser.add_argument("--root", type=Path, required=True)
    parser.add_argument("--static", type=Path, nargs="+", required=True, help="the libraries that were linked in")
    options = parser.parse_args()
    root = DebianRoot(options.root, options.cpu)
    files = portable_files(root, options.static)
    name = f"inquest-{options.version}-linux-{options.cpu}"
    subprocess.run(["zstd", "-qf", "-12", "-T0", "-o", f"{name}.tar.zst"], input=tar_of(under(name, files)), check=True)
    write_image(
        Path(f"inquest-{options.version}-{options.cpu}.oci.tar"),
        f"localhost/inquest:{options.version}",
        options.cpu,
        under("opt/inquest", files) | system_files(root),
        {"Entrypoint": ["/opt/inquest/bin/inquest"], "Env": ["PATH=/opt/inquest/bin:/bin"], "User": "65532:65532"},
    )


if __name__ == "__main__":
    main()
