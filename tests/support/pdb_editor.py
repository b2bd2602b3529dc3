"""Edits a PDB that lld-link wrote into the forms that only Microsoft's linkers write."""

import struct

INFO, DBI, IPI = 1, 3, 4


class Pdb:
    def __init__(self, path):
        data = path.read_bytes()
        self.magic = data[:32]
        self.block_size, _, _, directory_size, _, map_block = struct.unpack_from("<6I", data, 32)

        def join(table, at, size):
            numbers = struct.unpack_from(f"<{self.blocks(size)}I", table, at)
            return bytearray(b"".join(data[n * self.block_size:][:self.block_size] for n in numbers)[:size])

        directory = join(data, map_block * self.block_size, directory_size)
        (count,) = struct.unpack_from("<I", directory)
        self.streams, at = [], 4 + 4 * count
        for size in struct.unpack_from(f"<{count}I", directory, 4):
            self.streams.append(join(directory, at, size))
            at += 4 * self.blocks(size)

    def blocks(self, size):
        return -(-size // self.block_size)

    def write(self, path):
        out = bytearray(3 * self.block_size)

        def put(content):
            first = len(out) // self.block_size
            out.extend(content + bytes(-len(content) % self.block_size))
            return struct.pack(f"<{self.blocks(len(content))}I", *range(first, len(out) // self.block_size))

        directory = struct.pack(f"<{len(self.streams) + 1}I", len(self.streams), *map(len, self.streams))
        directory += b"".join(put(stream) for stream in self.streams)
        map_block = put(put(directory))
        header = struct.pack("<5I", self.block_size, 1, len(out) // self.block_size, len(directory), 0)
        out[:56] = self.magic + header + map_block
        path.write_bytes(out)
        return path

    def without_ipi(self):
        """As Visual C++ 2010 wrote them. The feature code VC140 is what announces the stream."""
        self.streams[INFO] = self.streams[INFO].replace(struct.pack("<I", 20140508), b"")
        self.streams[IPI] = bytearray()
        return self

    def first_module(self):
        """Its name, its stream, and the sizes of its symbols and of its line tables."""
        index, symbols, _, lines = struct.unpack_from("<H3I", self.streams[DBI], 64 + 34)
        return bytes(self.streams[DBI][128:]).split(b"\0")[0], self.streams[index], symbols, lines

    def with_imported_inlinees(self):
        """As /GL writes them: each inlined call of the first module names its function through a table of imports."""
        name, stream, symbols, lines = self.first_module()
        references = {}
        at = 4
        while at < symbols:
            length, kind = struct.unpack_from("<HH", stream, at)
            if kind == 0x114D:
                (inlinee,) = struct.unpack_from("<I", stream, at + 12)
                struct.pack_into("<I", stream, at + 12, references.setdefault(inlinee, 0x80000000 | len(references)))
            at += length + 2
        while at < symbols + lines:
            kind, length = struct.unpack_from("<II", stream, at)
            for entry in range(at + 12, at + 8 + length, 12) if kind == 0xF6 else ():
                struct.pack_into("<I", stream, entry, references[struct.unpack_from("<I", stream, entry)[0]])
            at += 8 + length + -length % 4

        strings = next(one for one in self.streams if one.startswith(b"\xfe\xef\xfe\xef"))
        (size,) = struct.unpack_from("<I", strings, 8)
        added = name + bytes(4 - len(name) % 4)
        strings[8:12 + size] = struct.pack("<I", size + len(added)) + strings[12:12 + size] + added
        local_ids = [0x80001100 + n for n in range(len(references))]
        imports = struct.pack(f"<{2 + len(local_ids)}I", size, len(local_ids), *local_ids)
        exports = b"".join(struct.pack("<II", *pair) for pair in zip(local_ids, references))
        tables = struct.pack("<II", 0xF7, len(imports)) + imports + struct.pack("<II", 0xF8, len(exports)) + exports
        stream[at:at] = tables
        struct.pack_into("<I", self.streams[DBI], 64 + 44, lines + len(tables))
        return self

    def with_damaged_module(self):
        _, stream, symbols, _ = self.first_module()
        stream[symbols - 200:symbols] = b"\x02\0\x01\0" * 50
        return self
