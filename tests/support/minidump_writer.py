"""Rewrites a real core as a minidump. It shares no layout with inquest's reader, so a mistake cannot be in both."""

import re
import struct
from dataclasses import dataclass
from pathlib import Path

from tests.support import run

WINDOWS, MACOS, LINUX = 2, 0x8101, 0x8201
X86, X64, ARM64 = 3, 62, 183
REGISTERS = {
    X86: "ebx ecx edx esi edi ebp eax ds es fs gs orig pc cs flags sp".split(),
    X64: "r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig pc cs flags sp".split(),
    ARM64: [f"x{n}" for n in range(31)] + ["sp", "pc", "flags"],
}


class CoreContents:
    def __init__(self, path):
        self.data = data = Path(path).read_bytes()
        (self.machine,) = struct.unpack_from("<H", data, 18)
        wide = self.machine != X86
        self.word = "Q" if wide else "I"
        (table,) = struct.unpack_from("<" + self.word, data, 32 if wide else 28)
        size, count = struct.unpack_from("<HH", data, 54 if wide else 42)
        self.segments, self.threads, self.notes = [], [], {}
        for at in range(table, table + size * count, size):
            if wide:
                kind, flags, offset, start, _, dumped, length = struct.unpack_from("<IIQQQQQ", data, at)
            else:
                kind, offset, start, _, dumped, length, flags = struct.unpack_from("<7I", data, at)
            if kind == 1:
                self.segments.append((start, length, flags, data[offset : offset + dumped]))
            elif kind == 4:
                self.read_notes(data[offset : offset + dumped], wide)

    def read_notes(self, notes, wide):
        while notes:
            name, size, kind = struct.unpack_from("<III", notes)
            start = 12 + (name + 3) // 4 * 4
            body, notes = notes[start : start + size], notes[start + (size + 3) // 4 * 4 :]
            self.notes.setdefault(kind, body)
            if kind == 1:
                names = REGISTERS[self.machine]
                values = struct.unpack_from(f"<{len(names)}{self.word}", body, 112 if wide else 72)
                (thread,) = struct.unpack_from("<I", body, 32 if wide else 24)
                self.threads.append(dict(zip(names, values), id=thread))

    def signal(self):
        """Its number, its code, and the word that holds the address or the sender."""
        if 0x53494749 not in self.notes:
            return struct.unpack_from("<H", self.notes[1], 12)[0], 0, 0
        return struct.unpack_from("<ixxxxi" + ("xxxxQ" if self.word == "Q" else "I"), self.notes[0x53494749])

    def files(self):
        """The extent of each mapped program and library, the program first."""
        note, word = self.notes[0x46494C45], struct.calcsize(self.word)
        (count,) = struct.unpack_from(self.word, note)
        table = struct.unpack_from(f"{3 * count}{self.word}", note, 2 * word)
        extents = {}
        for n, path in enumerate(note[(2 + 3 * count) * word :].decode().split("\0")[:count]):
            if path in extents or self.memory(table[3 * n], 4)[1] == b"\x7fELF":
                extents[path] = extents.get(path, [table[3 * n]])[0], table[3 * n + 1]
        return extents

    def memory(self, start, size):
        for base, _, _, content in self.segments:
            if content and base < start + size and start < base + len(content):
                return max(start, base), content[max(start - base, 0) : start + size - base]
        return start, b""

    def maps(self):
        letters = lambda flags: "".join(c if flags & bit else "-" for c, bit in zip("rwx", (4, 2, 1)))  # noqa: E731
        return "".join(f"{at:x}-{at + size:x} {letters(flags)}p 0 00:00 0\n" for at, size, flags, _ in self.segments)


@dataclass
class Module:
    path: str
    base: int
    size: int
    record: bytes
    timestamp: int = 0


def pe_module(path):
    data = Path(path).read_bytes()
    (header,) = struct.unpack_from("<I", data, 0x3C)
    wide = data[header + 25] == 2
    (base,) = struct.unpack_from("<Q" if wide else "<I", data, header + (48 if wide else 52))
    record = data[data.index(b"RSDS") :]
    return Module(
        "C:\\Program Files\\" + Path(path).name,
        base,
        struct.unpack_from("<I", data, header + 80)[0],
        record[: record.index(b"\0", 24) + 1],
        struct.unpack_from("<I", data, header + 8)[0],
    )


def context(machine, registers, older):
    def values(names):
        return [registers[name] for name in names.split()]

    if machine == X86:
        return struct.pack("<I152x11I516x", 0x10007, *values("edi esi ebx edx ecx eax ebp pc cs flags sp"))
    if machine == X64:
        general = values("rax rcx rdx rbx sp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 pc")
        return struct.pack("<48xI16xI48x17Q976x", 0x100007, registers["flags"], *general)
    general = [registers[name] for name in REGISTERS[ARM64][:33]]
    if older:
        return struct.pack("<Q33QI520x", 0x80000006, *general, registers["flags"])
    return struct.pack("<II33Q640x", 0x400007, registers["flags"], *general)


def write_minidump(path, core, system, modules, exception, older=False, streams=(), time=1772359200):
    """`exception` is its code, flags, address and parameters. `older` asks for Breakpad's first ARM64 layout."""
    out = bytearray(32 + 12 * 16)
    directory = []

    def put(content):
        out.extend(bytes(-len(out) % 8))
        out.extend(content)
        return struct.pack("<II", len(content), len(out) - len(content))

    def text(value):
        return put(struct.pack("<I", 2 * len(value)) + value.encode("utf-16-le") + b"\0\0")[4:]

    def stream(kind, content):
        directory.append(struct.pack("<I", kind) + put(content))

    def listed(kind, entries):
        stream(kind, struct.pack("<I", len(entries)) + b"".join(entries))

    def block(start, size):
        start, content = core.memory(start, size)
        return struct.pack("<Q", start) + put(content)

    cpu = {X86: 0, X64: 9, ARM64: 0x8003 if older else 12}[core.machine]
    version = text("Linux 6.1.0-test #1" if system == LINUX else "")
    stream(7, struct.pack("<HHHBB4I", cpu, 6, 0x5504, 2, 1, 10, 0, 19045, system) + version + bytes(28))
    contexts = [put(context(core.machine, thread, older)) for thread in core.threads]
    code, flags, address, parameters = exception
    record = struct.pack("<IIQQI4x15Q", code, flags % 2**32, 0, address, len(parameters), *(parameters + [0] * 15)[:15])
    stream(6, struct.pack("<I4x", core.threads[0]["id"]) + record + contexts[0])
    stream(15, struct.pack("<III12x", 24, 1, min(thread["id"] for thread in core.threads)))
    stacks = [block(thread["sp"] - 128, 32768) for thread in core.threads]
    listed(3, [struct.pack("<I20x", thread["id"]) + stack + registers
               for thread, stack, registers in zip(core.threads, stacks, contexts)])
    listed(4, [struct.pack("<QI4xI", each.base, each.size, each.timestamp) + text(each.path) + bytes(52)
               + put(each.record) + bytes(24) for each in modules])
    listed(5, stacks + [block(max(core.threads[0]["pc"] - 128, 0), 256)])
    for kind, content in streams:
        stream(kind, content)
    table = struct.pack("<4sIIIIIQ", b"MDMP", 0xA793, len(directory), 32, 0, time, 0) + b"".join(directory)
    out[: len(table)] = table
    Path(path).write_bytes(out)
    return path


def elf_modules(core):
    files = {path: extent for path, extent in core.files().items() if Path(path).is_file()}
    ids = {path: re.search(r"Build ID: (\w+)", run("readelf", "-n", path))[1] for path in files}
    return [Module(path, at, end - at, b"LEpB" + bytes.fromhex(ids[path])) for path, (at, end) in files.items()]
