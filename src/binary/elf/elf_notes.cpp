#include "binary/elf/elf_notes.h"

#include <elf.h>

#include <algorithm>

#include "base/text.h"
#include "codec/json_reader.h"

namespace inquest {

std::size_t for_each_note(ByteView notes, std::uint64_t alignment, const std::function<void(const ElfNote&)>& visit) {
  const std::size_t step = alignment == 8 ? 8 : 4;
  ByteReader reader(notes, "a note");
  const auto align = [&] { reader.take(std::min((step - reader.position() % step) % step, reader.remaining())); };
  while (reader.remaining() >= sizeof(Elf64_Nhdr)) {
    const std::size_t start = reader.position();
    const auto header = reader.read<Elf64_Nhdr>();
    if (header.n_namesz > reader.remaining()) return start;
    const std::string_view owner = ByteReader(reader.take(header.n_namesz), "a note").read_string();
    align();
    if (header.n_descsz > reader.remaining()) return start;
    visit({owner, header.n_type, reader.take(header.n_descsz)});
    align();
  }
  return reader.position();
}

void BuildNotes::read(ByteView notes, std::uint64_t alignment) {
  constexpr std::uint32_t package_metadata = 0xcafe1a7e;
  constexpr std::size_t max_content = 1024;
  for_each_note(notes, alignment, [this](const ElfNote& note) {
    if (note.content.size() > max_content) return;
    if (note.owner == "GNU" && note.type == NT_GNU_BUILD_ID) build_id = hex_bytes(note.content);
    if (note.owner == "FDO" && note.type == package_metadata) {
      const auto json = JsonDocument::try_parse(ByteReader(note.content, "a note").read_string());
      const auto version = json ? json->root().find("version") : std::nullopt;
      if (version && version->is_string()) package_version = version->string();
    }
  });
}

}  // namespace inquest
