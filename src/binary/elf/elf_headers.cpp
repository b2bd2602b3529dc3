#include "binary/elf/elf_headers.h"

namespace inquest {

std::optional<unsigned> elf_type(std::string_view start) {
  if (!start.starts_with(ELFMAG) || start.size() < EI_NIDENT + 2) return std::nullopt;
  const ByteView type = as_bytes(start).subspan(EI_NIDENT, 2);
  return start[EI_DATA] == ELFDATA2MSB ? type[0] << 8 | type[1] : type[1] << 8 | type[0];
}

const Architecture* elf_architecture(const Elf64_Ehdr& header) {
  if (header.e_ident[EI_DATA] != ELFDATA2LSB) return nullptr;
  return architecture_of_elf_machine(header.e_machine);
}

std::optional<Elf64_Ehdr> parse_elf_header(ByteView bytes) {
  if (bytes.size() < sizeof(Elf64_Ehdr) || !as_text(bytes).starts_with(ELFMAG)) return std::nullopt;
  ByteReader reader(bytes, "an ELF header");
  auto header = reader.read<Elf64_Ehdr>();
  if (bytes[EI_CLASS] != ELFCLASS32) return header;
  const auto narrow = reader.seek(0).read<Elf32_Ehdr>();
  header.e_entry = narrow.e_entry;
  header.e_phoff = narrow.e_phoff;
  header.e_shoff = narrow.e_shoff;
  header.e_phentsize = narrow.e_phentsize;
  header.e_phnum = narrow.e_phnum;
  header.e_shentsize = narrow.e_shentsize;
  header.e_shnum = narrow.e_shnum;
  return header;
}

std::size_t segment_header_size(const Elf64_Ehdr& header) {
  return header.e_ident[EI_CLASS] == ELFCLASS32 ? sizeof(Elf32_Phdr) : sizeof(Elf64_Phdr);
}

std::vector<Elf64_Phdr> parse_segment_headers(const Elf64_Ehdr& header, ByteView table) {
  std::vector<Elf64_Phdr> segments(table.size() / segment_header_size(header));
  ByteReader reader(table, "the table of segments");
  for (Elf64_Phdr& segment : segments) {
    if (header.e_ident[EI_CLASS] == ELFCLASS32) {
      const auto s = reader.read<Elf32_Phdr>();
      segment = {s.p_type, s.p_flags, s.p_offset, s.p_vaddr, s.p_paddr, s.p_filesz, s.p_memsz, s.p_align};
    } else {
      segment = reader.read<Elf64_Phdr>();
    }
  }
  return segments;
}

}  // namespace inquest
