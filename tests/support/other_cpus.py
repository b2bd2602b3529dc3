"""Builds the test programs for AArch64, and gets cores from qemu-user and from a real kernel under qemu-system."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

SYSROOT = Path("/usr/aarch64-linux-gnu")
KERNEL = max(Path("/usr/lib/debian-installer/images").glob("*/arm64/text/debian-installer/arm64/linux"), default=None)
LIBRARIES = ["ld-linux-aarch64.so.1", "libc.so.6", "libm.so.6", "libgcc_s.so.1", "libstdc++.so.6"]
# The empty object has no note of BTI, so the CPU does not enforce it: clang 19 leaves landing pads unmarked.
SIGNED = ["-mbranch-protection=standard", "-x", "assembler", "/dev/null"]
# Signing pointers with the architecture's own cipher is slow to emulate.
CPU = "max,pauth-impdef=on"


def build_aarch64(programs, source, *flags):
    return programs.build(source, "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-fstack-protector-strong", *flags,
                          compiler="clang++-19")


def qemu_user_core(command, destination, qemu=("qemu-aarch64", "-cpu", CPU, "-L", SYSROOT)):
    """qemu writes the guest's core, and then the kernel writes qemu's own, which the filter keeps small."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as folder:
        script = 'ulimit -c unlimited; ulimit -s 256; echo 0 > /proc/self/coredump_filter; exec "$@"'
        subprocess.run(["sh", "-c", script, "sh", *qemu, "-s", "262144", *command],
                       cwd=folder, capture_output=True, timeout=60)
        next(Path(folder).glob("qemu_*.core")).rename(destination)
    return destination


def cpio(files):
    """An archive in the kernel's "newc" form. A file without content is a folder."""
    archive = bytearray()
    for number, (name, content) in enumerate([*files.items(), ("TRAILER!!!", b"")], 1):
        mode = 0o40755 if content is None else 0o100755
        fields = [number, mode, 0, 0, 1, 0, len(content or b""), 0, 0, 0, 0, len(name) + 1, 0]
        for part in (b"070701" + b"".join(b"%08x" % field for field in fields) + name.encode() + b"\0", content or b""):
            archive += part + bytes(-len(part) % 4)
    return archive


def kernel_cores_of(programs, jobs, folder):
    """Boots Debian's AArch64 kernel once and runs `jobs`, {core's name: command}. Programs keep their paths."""
    if not KERNEL or not shutil.which("qemu-system-aarch64"):
        pytest.skip("qemu-system-arm and debian-installer's arm64 netboot images are not installed")
    files = {"init": build_aarch64(programs, "guest_init.cpp", "-static", "-g0", "-s").read_bytes(), "lib": None}
    files.update({f"lib/{name}": (SYSROOT / "lib" / name).read_bytes() for name in LIBRARIES})
    for program in {command[0] for command in jobs.values()}:
        inside = program.relative_to("/")
        files.update({str(parent): None for parent in reversed(inside.parents[:-1])})
        files[str(inside)] = program.read_bytes()
    files["jobs"] = "".join(" ".join(map(str, [name, *command])) + "\n" for name, command in jobs.items()).encode()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile() as archive:
        archive.write(cpio(files))
        archive.flush()
        console = subprocess.run(
            ["qemu-system-aarch64", "-machine", "virt", "-cpu", CPU, "-m", "512", "-nographic", "-nic", "none",
             "-no-reboot", "-semihosting-config", "enable=on,target=native,userspace=on", "-kernel", KERNEL,
             "-initrd", archive.name, "-append", "quiet panic=-1 cryptomgr.notests"],
            cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=600)
    assert any(folder.iterdir()), console.stdout[-2000:] + console.stderr
    return folder
