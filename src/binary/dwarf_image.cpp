#include "binary/dwarf_image.h"

#include <algorithm>

#include "base/inflating_stream.h"

namespace inquest {
namespace {

constexpr std::uint32_t zstd_compression = 2;
constexpr std::uint64_t max_image_size = 16ULL << 30;

bool uses_zstd(const ElfFile& file, const ElfFile::NamedSection& section) {
  const ByteView content = file.content(&section);
  return (section.header.sh_flags & SHF_COMPRESSED) != 0 && content.size() > sizeof(Elf64_Chdr) &&
         ByteReader(content, "a section").read<std::uint32_t>() == zstd_compression;
}

/// New content goes at the end, and the sections' headers are pointed at it.
template <typename SectionHeader, typename CompressionHeader>
class Mender {
 public:
  explicit Mender(const ElfFile& file) : image(file.bytes().begin(), file.bytes().end()), file_(file) {}

  Bytes image;

  void inflate_sections() {
    for (const ElfFile::NamedSection& section : file_.named_sections()) {
      if (!uses_zstd(file_, section)) continue;
      const auto plain = inflate_all(file_.content(&section).subspan(sizeof(CompressionHeader)),
                                     saturating_sub(max_image_size, image.size()));
      if (plain) replace(section, *plain, section.header.sh_name);
    }
  }

  /// libdw wants one section that is more than strings, so the build id's note stands in for an unused line table.
  void add_line_table() {
    const ElfFile::NamedSection* names = file_.find_section(".shstrtab");
    const ElfFile::NamedSection* note = file_.find_section(".note.gnu.build-id");
    if (names == nullptr || note == nullptr) return;
    const std::string old_names(as_text(file_.content(names)));
    replace(*names, as_bytes(old_names + ".debug_line" + '\0'), names->header.sh_name);
    replace(*note, file_.content(note), old_names.size());
  }

 private:
  void replace(const ElfFile::NamedSection& section, ByteView content, std::size_t name) {
    const std::uint64_t place = file_.header().e_shoff + elf_ndxscn(section.handle) * sizeof(SectionHeader);
    auto header = ByteReader(image, "the section table").seek(place).template read<SectionHeader>();
    image.resize((image.size() + 7) / 8 * 8);
    header.sh_name = static_cast<std::uint32_t>(name);
    header.sh_flags &= ~decltype(header.sh_flags){SHF_COMPRESSED};
    header.sh_offset = static_cast<decltype(header.sh_offset)>(image.size());
    header.sh_size = static_cast<decltype(header.sh_size)>(content.size());
    std::memcpy(image.data() + place, &header, sizeof header);
    image.insert(image.end(), content.begin(), content.end());
  }

  const ElfFile& file_;
};

}  // namespace

std::unique_ptr<ElfFile> mended_for_libdw(const ElfFile& file) {
  const auto& sections = file.named_sections();
  const bool only_strings = !file.has_dwarf() && file.find_section(".debug_line") == nullptr &&
                            file.find_section(".debug_frame") == nullptr && file.find_section(".debug_str") != nullptr;
  if (!only_strings && std::none_of(sections.begin(), sections.end(), [&](const auto& s) { return uses_zstd(file, s); }))
    return nullptr;
  const auto mend = [&](auto mender) {
    mender.inflate_sections();
    if (only_strings) mender.add_line_table();
    return ElfFile::from_image(std::move(mender.image));
  };
  return file.header().e_ident[EI_CLASS] == ELFCLASS64 ? mend(Mender<Elf64_Shdr, Elf64_Chdr>(file))
                                                       : mend(Mender<Elf32_Shdr, Elf32_Chdr>(file));
}

}  // namespace inquest
