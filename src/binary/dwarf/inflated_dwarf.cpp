#include "binary/dwarf/inflated_dwarf.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

#include <algorithm>
#include <array>

namespace inquest {
namespace {

constexpr std::uint32_t zstd_compression = 2;
// Real debug information shrinks about fivefold.
constexpr std::uint64_t max_expansion = 50;
constexpr std::uint64_t always_allowed_size = 64 << 20;

constexpr std::array<std::string_view, 12> needed_sections = {
    ".debug_info", ".debug_abbrev", ".debug_line",     ".debug_line_str", ".debug_str",   ".debug_str_offsets",
    ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_types",    ".debug_frame", ".gnu_debugaltlink"};

struct Part {
  std::string_view name;
  ByteView stored;
  /// Elf64_Chdr's `ch_type`; 0 if the section is not compressed.
  std::uint32_t compression = 0;
  std::uint64_t size = 0;

  std::uint64_t spare() const { return name == ".debug_str" ? InflatedDwarf::spare_string_size : 0; }
};

/// dwz writes such files, and libdw 0.188 refuses them.
bool holds_only_strings(const ElfFile& file) {
  return !file.has_dwarf() && file.find_section(".debug_line") == nullptr && file.find_section(".debug_str") != nullptr;
}

std::vector<Part> list_parts(const ElfFile& file) {
  std::vector<Part> parts;
  for (const std::string_view name : needed_sections) {
    const ElfFile::NamedSection* section = file.find_section(name);
    if (section == nullptr) section = file.find_section(fmt::format("{}.dwo", name));
    const ByteView stored = file.content(section);
    if (stored.empty()) continue;
    GElf_Chdr header{};
    const std::size_t header_size = gelf_fsize(file.handle(), ELF_T_CHDR, 1, EV_CURRENT);
    if ((section->header.sh_flags & SHF_COMPRESSED) == 0) {
      parts.push_back({section->name, stored, 0, stored.size()});
    } else if (stored.size() > header_size && gelf_getchdr(section->handle, &header) != nullptr) {
      parts.push_back({section->name, stored.subspan(header_size), header.ch_type, header.ch_size});
    }
  }
  static constexpr std::array<std::uint8_t, 4> unused_table{};
  if (holds_only_strings(file)) parts.push_back({".debug_line", unused_table, 0, unused_table.size()});
  return parts;
}

bool inflate(const Part& part, ByteSpan out) {
  if (part.compression == zstd_compression)
    return ZSTD_decompress(out.data(), out.size(), part.stored.data(), part.stored.size()) == out.size();
  if (part.compression == ELFCOMPRESS_ZLIB) {
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    return inflater && libdeflate_zlib_decompress(inflater.get(), part.stored.data(), part.stored.size(), out.data(),
                                                  out.size(), nullptr) == LIBDEFLATE_SUCCESS;
  }
  if (part.stored.size() != out.size()) return false;
  std::ranges::copy(part.stored, out.begin());
  return true;
}

constexpr std::uint64_t aligned(std::uint64_t size) {
  return (size + 7) & ~std::uint64_t{7};
}

// The layout is: ELF header, section names, sections, section table. The table is last, so a truncated file has none.
constexpr std::uint64_t names_offset = 64;
constexpr std::uint64_t sections_offset = 512;

template <typename FileHeader, typename SectionHeader>
ByteSpan build_image(const ElfFile& file) {
  const std::vector<Part> parts = list_parts(file);
  std::uint64_t stored = 0;
  for (const Part& part : parts) stored += part.stored.size();
  std::uint64_t table_offset = sections_offset;
  for (const Part& part : parts)
    table_offset = saturating_add(table_offset, aligned(std::min(part.size, UINT64_MAX / 2) + part.spare()));
  if (table_offset > always_allowed_size + max_expansion * stored) return {};

  std::vector<SectionHeader> table(2);
  const std::size_t size = table_offset + (parts.size() + table.size()) * sizeof(SectionHeader);
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return {};
  // Page faults on small pages would take as long as the decompression.
  madvise(start, size, MADV_HUGEPAGE);
  const ByteSpan image(static_cast<std::uint8_t*>(start), size);

  using Size = decltype(SectionHeader::sh_size);
  table[1] = {.sh_type = SHT_STRTAB, .sh_offset = names_offset, .sh_size = sections_offset - names_offset};
  std::uint32_t name = 1;
  std::uint64_t offset = sections_offset;
  for (const Part& part : parts) {
    if (!inflate(part, image.subspan(offset, part.size))) {
      munmap(start, size);
      return {};
    }
    std::ranges::copy(part.name, &image[names_offset + name]);
    table.push_back({.sh_name = name,
                     .sh_type = SHT_PROGBITS,
                     .sh_offset = static_cast<Size>(offset),
                     .sh_size = static_cast<Size>(part.size + part.spare())});
    name += static_cast<std::uint32_t>(part.name.size() + 1);
    offset += aligned(part.size + part.spare());
  }
  FileHeader header{.e_type = ET_DYN,
                    .e_machine = file.header().e_machine,
                    .e_version = EV_CURRENT,
                    .e_shoff = static_cast<Size>(table_offset),
                    .e_ehsize = sizeof(FileHeader),
                    .e_shentsize = sizeof(SectionHeader),
                    .e_shnum = static_cast<std::uint16_t>(table.size()),
                    .e_shstrndx = 1};
  std::ranges::copy(file.header().e_ident, header.e_ident);
  std::memcpy(image.data(), &header, sizeof header);
  std::memcpy(&image[table_offset], table.data(), table.size() * sizeof(SectionHeader));
  return image;
}

}  // namespace

bool InflatedDwarf::is_needed_for(const ElfFile& file) {
  const auto is_compressed = [](const ElfFile::NamedSection& section) {
    return (section.header.sh_flags & SHF_COMPRESSED) != 0;
  };
  return file.header().e_ident[EI_DATA] == ELFDATA2LSB &&
         (holds_only_strings(file) || std::ranges::any_of(file.named_sections(), is_compressed));
}

InflatedDwarf::InflatedDwarf(const ElfFile& file, const DiskCache& cache, const std::string& key) {
  if (!key.empty() && map_cached(cache, key)) return;
  adopt(file.header().e_ident[EI_CLASS] == ELFCLASS64 ? build_image<Elf64_Ehdr, Elf64_Shdr>(file)
                                                      : build_image<Elf32_Ehdr, Elf32_Shdr>(file));
  if (key.empty() || image_.empty()) return;
  cache.store(key, image_);
  // When the image is mapped from the cache, only the pages in use count towards this process's memory.
  map_cached(cache, key);
}

InflatedDwarf::~InflatedDwarf() {
  adopt({});
}

ByteSpan InflatedDwarf::section(std::string_view name) const {
  std::size_t names = 0;
  elf_getshdrstrndx(elf_, &names);
  GElf_Shdr header;
  for (Elf_Scn* handle = nullptr; (handle = elf_nextscn(elf_, handle)) != nullptr;) {
    const char* own = gelf_getshdr(handle, &header) != nullptr ? elf_strptr(elf_, names, header.sh_name) : nullptr;
    if (own != nullptr && own == name && saturating_add(header.sh_offset, header.sh_size) <= image_.size())
      return image_.subspan(header.sh_offset, header.sh_size);
  }
  return {};
}

void InflatedDwarf::adopt(ByteSpan image) {
  elf_end(elf_);
  if (!image_.empty()) munmap(image_.data(), image_.size());
  image_ = image;
  elf_ = image.empty() ? nullptr : elf_memory(reinterpret_cast<char*>(image.data()), image.size());
}

bool InflatedDwarf::map_cached(const DiskCache& cache, const std::string& key) {
  const auto file = cache.open(key);
  void* start =
      file ? mmap(nullptr, file->size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file->descriptor(), 0)
           : MAP_FAILED;
  if (start == MAP_FAILED) return false;
  const ByteSpan image(static_cast<std::uint8_t*>(start), file->size());
  Elf* trial = elf_memory(static_cast<char*>(start), image.size());
  const bool whole = elf_getscn(trial, 2) != nullptr;
  elf_end(trial);
  if (whole) {
    adopt(image);
  } else {
    munmap(start, image.size());
  }
  return whole;
}

}  // namespace inquest
