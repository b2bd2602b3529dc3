"""Wraps a core as compressors, systemd-coredump and apport do."""

import base64
import os
import subprocess
import zlib

import pytest

COMPRESSORS = {"zstd": ["zstd", "-1"], "lz4": ["lz4", "-1"], "xz": ["xz", "-0"], "gzip": ["gzip", "-1"]}
CRASH_TIME = "2026-03-01T10:00:00Z"
CRASH_MICROSECONDS = 1772359200_000000


def compressed(data, tool="zstd"):
    return subprocess.run([*COMPRESSORS[tool], "-c"], input=data, capture_output=True, check=True).stdout


def decompressed(data):
    return subprocess.run(["zstd", "-dc"], input=data, capture_output=True, check=True).stdout


def systemd_file(core, folder, host=None, pid=4711):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"core.my\\x2eserver.1000.{'5c' * 16}.{pid}.{CRASH_MICROSECONDS}.zst"
    path.write_bytes(compressed(core.read_bytes()))
    if host:
        try:
            os.setxattr(path, "user.coredump.hostname", host.encode())
        except OSError:
            pytest.skip("this file system has no extended attributes")
    return path


def apport_report(core, tool="gzip"):
    """Each piece is encoded on a line of its own; and fields that apport adds later come after the core."""
    data = core.read_bytes()
    if tool == "gzip":
        packer = zlib.compressobj(1, wbits=31)
        pieces = [packer.compress(data[at : at + 50_000]) for at in range(0, len(data), 50_000)] + [packer.flush()]
    else:
        pieces = [compressed(data, tool)]
    return (
        b"ProblemType: Crash\nArchitecture: amd64\nDate: Sun Mar  1 10:00:00 2026\nDistroRelease: Ubuntu 24.04\n"
        b"ProcEnviron:\n Uname: Linux not-this-one\n CoreDump: base64\nProcMaps:\n"
        + b" 5600-5700 r-xp\n" * 9000
        + b"Uname: Linux 6.8.0-31-generic x86_64\nCoreDump: base64\n"
        + b"".join(b" " + base64.b64encode(piece) + b"\n" for piece in pieces if piece)
        + b"Package: server 2.4-1ubuntu1 [origin: unknown]\n"
    )
