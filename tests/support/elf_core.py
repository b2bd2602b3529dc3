"""Finds an address in a real core, and edits a 64-bit one into the forms that this machine's kernel does not write."""

import struct

from tests.support import run


def file_offset(core, address):
    loads = (line.split() for line in run("readelf", "-lW", core).splitlines() if " LOAD " in line)
    segments = ((int(load[1], 16), int(load[2], 16), int(load[4], 16)) for load in loads)
    return next(offset + address - start for offset, start, size in segments if start <= address < start + size)


class Core:
    STATUS, SIGNAL, FILES = 1, 0x53494749, 0x46494C45
    SEGMENT = struct.Struct("<IIQQQQQQ")

    def __init__(self, path):
        self.content = bytearray(path.read_bytes())

    def segments(self):
        (start,), (count,) = struct.unpack_from("<Q", self.content, 32), struct.unpack_from("<H", self.content, 56)
        return list(self.SEGMENT.iter_unpack(self.content[start:start + count * self.SEGMENT.size]))

    def notes(self):
        """Each note's type, and the offsets of its header and of its content."""
        _, _, at, _, _, size, _, _ = next(segment for segment in self.segments() if segment[0] == 4)
        end = at + size
        while at < end:
            name_size, content_size, kind = struct.unpack_from("<III", self.content, at)
            content = at + 12 + (name_size + 3 & ~3)
            yield kind, at, content
            at = content + (content_size + 3 & ~3)

    def note(self, kind):
        return next(content for found, _, content in self.notes() if found == kind)

    def without_notes(self, *kinds):
        for kind, header, _ in list(self.notes()):
            if kind in kinds:
                struct.pack_into("<I", self.content, header + 8, 0x7FFF0000)
        return self

    def with_segments(self, count):
        """Adds empty segments in front of the mappings, and moves their number to section 0."""
        notes, *loads = self.segments()
        empty = [(1, 0, 0, (1 << 32) + (i << 13), 0, 0, 4096, 4096) for i in range(count - 1 - len(loads))]
        table = len(self.content)
        self.content += b"".join(self.SEGMENT.pack(*segment) for segment in [notes, *empty, *loads])
        struct.pack_into("<QQ", self.content, 32, table, len(self.content))
        struct.pack_into("<HHH", self.content, 56, 0xFFFF, 64, 1)
        self.content += struct.pack("<IIQQQQIIQQ", 0, 0, 0, 0, 0, 1, 0, count, 0, 0)
        return self

    def save(self, path):
        path.write_bytes(self.content)
        return path
