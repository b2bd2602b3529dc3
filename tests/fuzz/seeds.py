"""For each fuzz target, a function that makes its first inputs in a folder."""

import base64
import io
import json
import os
import shutil
import struct
import subprocess
import tarfile
import uuid
from pathlib import Path, PurePosixPath

from demo.cores import collect_core
from tests.support import minidump_writer as minidump
from tests.fuzz import text_seeds
from tests.support import PROGRAMS, Programs, inquest, inquest_json, run
from tests.support.images import docker_files, layer, oci_files
from tests.support.serving import form_of
from tests.support.wrappers import COMPRESSORS, CRASH_MICROSECONDS, compressed

SMALL = Path(__file__).with_name("small.c")
PAGE = 4096


def bundle(first, *others):
    """Several files as one input; see targets.h."""
    return first + b"".join(b"\n==> %s <==\n" % path.name.encode() + path.read_bytes() for path in others)


def small_elf(folder, *flags, compiler="gcc", name="program"):
    run(compiler, "-O2", "-g", "-nostdlib", "-fno-stack-protector", f"-ffile-prefix-map={SMALL.parent}=.",
        f"-ffile-prefix-map={folder}=.", "-Wl,--build-id,-z,noseparate-code,-z,norelro", *flags, SMALL, "-o", name,
        cwd=folder)
    return folder / name


def small_pe(folder, cpu):
    shutil.copy(SMALL, folder)
    run("clang-cl-19", f"--target={cpu}-pc-windows-msvc", "/O2", "/Z7", "/GS-", "/Zl", "/c",
        "-fdebug-compilation-dir=.", "-gno-codeview-command-line", "small.c", cwd=folder)
    run("lld-link-19", "/debug", "/entry:start", "/subsystem:console", "/nodefaultlib", "/map", "/Brepro",
        "/export:run", "/pdbaltpath:small.pdb", "/pdbsourcepath:c:\\src", "small.obj", cwd=folder)
    return folder / "small.exe"


def shrunk(core):
    """The core without the zeros at either end of a segment, and without the content of large segments."""
    data = core.read_bytes()
    wide = data[4] == 2
    table, count = struct.unpack_from("<Q16xH", data, 32) if wide else struct.unpack_from("<I12xH", data, 28)
    layout = struct.Struct("<IIQQQQQQ" if wide else "<8I")
    at = 2 if wide else 1
    result = bytearray(data[:table + count * layout.size])
    for place in range(table, len(result), layout.size):
        fields = list(layout.unpack_from(data, place))
        offset, address, _, size, extent = fields[at:at + 5]
        content = data[offset:offset + size]
        if fields[0] == 1:
            skipped = (size - len(content.lstrip(b"\0"))) // PAGE * PAGE if any(content) else 0
            content = content[skipped:-(-len(content.rstrip(b"\0")) // PAGE) * PAGE]
            content = content if len(content) <= 6 * PAGE else content[:PAGE]
            address, extent = address + skipped, extent - skipped
        fields[at:at + 5] = len(result), address, 0, len(content), extent
        layout.pack_into(result, place, *fields)
        result += content
    return bytes(result)


def small_core(program, mode):
    return shrunk(collect_core([program, mode], program.with_name("core"), env={}))


def cores(folder):
    crasher = Programs(folder).crasher("-Wl,--no-as-needed", "-l:libunwind.so.8")
    modes = ["null_call", "overflowed_return", "skewed_pops", "unwinding_race", "freed_list_walk", "flipped_pointer",
             "smashed_canary", "failed_assertion", "double_free", "uncaught_error", "divide_by_zero", "null_memcpy"]
    for mode, handler in zip(modes, ["none", "reraise", "none", "abort"] * 3):
        yield shrunk(collect_core([crasher, mode, handler, "main"], folder / "core", env={}))
    for name, flags in [("wide", []), ("narrow", ["-m32"])]:
        program = small_elf(folder, "-static", *flags, name=name)
        yield from (small_core(program, mode) for mode in "cfr")
    # The same memory and notes, read as another CPU's.
    core = small_core(folder / "wide", "c")
    yield core[:18] + b"\xb7" + core[19:]


def tar_of(members, form=tarfile.PAX_FORMAT):
    result = io.BytesIO()
    with tarfile.open(fileobj=result, mode="w", format=form) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.pax_headers = len(content), {"SCHILY.xattr.user.coredump.hostname": "n1"}
            archive.addfile(member, io.BytesIO(content))
        # Keeps the two end blocks, but not the padding to 10 KiB that follows them.
        end = archive.offset + 2 * tarfile.BLOCKSIZE
    return result.getvalue()[:end]


def wrappers(folder):
    core = small_core(small_elf(folder, "-static"), "r")
    for tool in COMPRESSORS:
        yield compressed(core, tool)
        yield compressed(core[:2000], tool) + compressed(core[2000:], tool)
    packed = compressed(core)
    pieces = base64.b64encode(packed[:10]), base64.b64encode(packed[10:])
    yield (b"ProblemType: Crash\nDate: Sun Mar  1 10:00:00 2026\nUname: Linux 6.8.0 x86_64\nProcMaps:\n 56-57 r-xp\n"
           b"CoreDump: base64\n %s\n %s\nPackage: server 2.4\n" % pieces)
    yield tar_of({f"core.my\\x2eapp.1000.{'5c' * 16}.7.{CRASH_MICROSECONDS}.zst": packed})
    yield tar_of({"a/../core": core[:3000], "notes": b"x"}, tarfile.GNU_FORMAT)
    yield compressed(tar_of({"inner.tar": tar_of({"core": core})}), "lz4")
    with open(folder / "holes", "wb") as sparse:
        sparse.write(core[:PAGE])
        sparse.truncate(64 * PAGE)
    run("tar", "--sparse", "--format=pax", "--blocking-factor=1", "-cf", "sparse.tar", "holes", cwd=folder)
    yield (folder / "sparse.tar").read_bytes()


def dump_of(folder, core, system, module, pc=None):
    """A minidump with the core's stack and registers. `pc` moves the crash into another program."""
    core = minidump.CoreContents(core)
    core.threads[0]["pc"] = pc or core.threads[0]["pc"]
    stack = core.threads[0]["sp"]
    if pc:
        frames = struct.pack(f"<4{core.word}", stack + 64, pc + 16, 0, pc + 32) * 16
        core.segments = [(stack - 128, PAGE, 6, bytes(128) + frames)]
    streams = {
        minidump.WINDOWS: [(16, struct.pack("<IIQQQI4xQIII4x", 16, 48, 1, stack, 0, 4, PAGE, 4096, 4, 0)),
                           (9, struct.pack("<4Q", 1, 256, 0x10000, 64)), (24, struct.pack("<IIQ", 1, 1, 0))],
        minidump.LINUX: [(0x47670003, b"model name\t: X\n"), (0x47670004, b"Name:\tapp\nTgid:\t7\n"),
                         (0x47670005, b'PRETTY_NAME="A"\n'), (0x47670008, core.notes[6]),
                         (0x47670009, core.maps().encode())],
        minidump.MACOS: [(0x47670002, "x != 0".encode("utf-16-le").ljust(776, b"\0"))]}[system]
    exception = {minidump.WINDOWS: (0xC0000005, 0, pc or 0, [0, 12]), minidump.LINUX: (11, 1, 12, []),
                 minidump.MACOS: (1, 1, 12, [])}[system]
    return minidump.write_minidump(folder / "dump", core, system, [module], exception, streams=streams).read_bytes()


def windows_crashes(folder):
    """A minidump and the program that it names, for each CPU."""
    for cpu, flags in [("i686", ["-m32"]), ("x86_64", [])]:
        small_core(small_elf(folder, "-static", *flags), "r")
        program = small_pe(folder, cpu)
        module = minidump.pe_module(program)
        yield dump_of(folder, folder / "core", minidump.WINDOWS, module, module.base + 0x1008), program


def minidumps(folder):
    for dump, program in windows_crashes(folder):
        yield dump
        yield bundle(dump, program)
        for system in (minidump.LINUX, minidump.MACOS):
            module = minidump.Module("/app", 0x400000, 2 * PAGE, b"LEpB" + bytes(range(20)))
            other = dump_of(folder, folder / "core", system, module)
            yield other
    # The same streams, read as ARM64's.
    yield other.replace(struct.pack("<HH", 9, 6), struct.pack("<HH", 12, 6), 1)


def symbol_file(program):
    record = minidump.pe_module(program).record
    cpu, sp, pc, word = ("x86_64", "$rsp", "$rip", 8) if b"PE\0\0\x64\x86" in program.read_bytes() else (
        "x86", "$esp", "$eip", 4)
    program.with_suffix(".sym").write_text(
        f"MODULE windows {cpu} {uuid.UUID(bytes_le=record[4:20]).hex.upper()}1 small.pdb\nFILE 1 small.c\n"
        "INLINE_ORIGIN 0 weigh\nFUNC m 1000 10 0 balance\nINLINE 0 14 1 0 1004 8\n1000 10 10 1\n"
        "PUBLIC 1010 4 ?run@@YAHD@Z\n"
        f"STACK CFI INIT 1000 10 .cfa: {sp} {word} + .ra: .cfa {word} - ^\n"
        f"STACK CFI 1004 .cfa: {sp} 16 + $ebp: .cfa -8 + ^\n"
        f"STACK WIN 4 1010 10 1 0 4 0 8 0 1 $T0 .raSearch = {pc} $T0 ^ = {sp} $T0 4 + = $T1 $T0 8 @ =\n"
        "STACK WIN 0 1020 20 1 0 4 4 8 0 0 1\n")
    return program.with_suffix(".sym")


def symbols(folder):
    for dump, program in windows_crashes(folder):
        yield bundle(dump, program, program.with_suffix(".pdb"))
        yield bundle(dump, program)
        yield bundle(dump, symbol_file(program))
    for compiler, flags in [("gcc", []), ("gcc", ["-gz", "-gdwarf-4", "-m32"]), ("clang-19", ["-O1"])]:
        program = small_elf(folder, "-static", *flags, compiler=compiler)
        yield from (bundle(small_core(program, mode), program) for mode in "fr")


def binaries(folder):
    for flags in (["-c"], ["-c", "-m32"], ["-shared", "-fPIC"], ["-static", "-m32"]):
        yield small_elf(folder, *flags).read_bytes()
    run("ar", "rcD", "small.a", small_elf(folder, "-c", compiler="clang-19", name="small.o"), cwd=folder)
    yield (folder / "small.a").read_bytes()
    for cpu in ("i686", "x86_64"):
        program = small_pe(folder, cpu)
        yield program.with_suffix(".obj").read_bytes()
        yield bundle(program.read_bytes(), program.with_suffix(".pdb"))
        yield bundle(program.read_bytes(), program.with_suffix(".map")).replace(b"small.map <==", b"input.map <==")


def records(folder):
    yield from text_seeds.RECORDS
    for mode in "cf":
        store = ["--db", folder / f"{mode}.db"]
        (folder / "small").write_bytes(small_core(small_elf(folder, "-static"), mode))
        inquest("ingest", folder / "small", *store)
        case = json.loads(inquest("export", *store).stdout)
        yield json.dumps(case)
        for field in ("derived", "observed"):
            packed = base64.b64decode(case.pop(field))
            (folder / field).write_bytes(subprocess.run(["zstd", "-d"], input=packed, capture_output=True).stdout)
        yield bundle(json.dumps(case)[1:].encode(), folder / "derived", folder / "observed")


def kept_part(core):
    """A core of only what the diagnosis read, which `inquest gdb` writes for a stored case."""
    store, copier = ["--db", core.with_name("kept.db")], core.with_name("copy-core")
    # It stands in for gdb, whose third argument is the script that loads the core.
    copier.write_text(f'#!/bin/sh\ncp "$(grep -oP "core-file \\K\\S+" "${{3#*=}}")" "{core}.kept"\n')
    copier.chmod(0o755)
    inquest("ingest", core, *store)
    inquest("gdb", inquest_json("show", core)["id"], "--gdb", copier, *store)
    return Path(f"{core}.kept").read_bytes()


def runtimes(folder):
    """Cores with Python's frames, Go's frames and C++'s variables. Their programs stay in `folder`."""
    sources = PROGRAMS / "field"
    run("go", "build", "-o", folder / "panics", sources / "panics.go", env=os.environ | {"GOCACHE": str(folder / "go")})
    commands = [["/usr/bin/python3", "-B", sources / "failures.py", mode] for mode in ("read_banner", "nested")]
    commands += [[folder / "panics", mode] for mode in ("chooseBackend", "releaseTwice", "inGoroutine")]
    programs = Programs(folder)
    commands += [[programs.build("variables.cpp"), mode] for mode in ("types", "registers")]
    origins = programs.build("origins.cpp")
    commands += [[origins, "two_calls_down", "customer"], [origins, "vector_loop", "contact"]]
    for command in commands:
        yield kept_part(collect_core(command, folder / "core", env={"GOTRACEBACK": "crash"}))


def forms_and_images(folder):
    yield form_of({"prod": "Shop", "guid": "1"}, {"upload_file_minidump": b"MDMP"})
    layers = [layer({"usr/lib/a": b"\x7fELF", "lib": PurePosixPath("/usr/lib"), "b": "usr/lib/a"}),
              layer({"lib/.wh..wh..opq": b"", "usr/.wh.b": b"", "lib/../c": None})]
    yield from layers
    yield layer(docker_files(layers))
    yield layer(oci_files(list(map(compressed, layers))))


SEEDS = {
    "log": text_seeds.logs,
    "crash-log": text_seeds.crash_logs,
    "snippet": text_seeds.snippets,
    "listing": text_seeds.listings,
    "csv": text_seeds.tables,
    "binary": binaries,
    "core": cores,
    "symbols": symbols,
    "minidump": minidumps,
    "wrapper": wrappers,
    "jsonl": records,
    "runtime": runtimes,
    "form-or-image": forms_and_images,
}
