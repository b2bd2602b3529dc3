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

/// The location lists come last.
constexpr auto needed_sections = std::to_array<std::string_view>(
    {".debug_info", ".debug_abbrev", ".debug_line", ".debug_line_str", ".debug_str", ".debug_str_offsets",
     ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_types", ".debug_frame", ".gnu_debugaltlink",
     ".debug_loc", ".debug_loclists"});

struct Part {
  std::string_view name;
  ByteView stored;
  /// Elf64_Chdr's `ch_type`; 0 if the section is not compressed.
  std::uint32_t compression = 0;
  std::uint64_t size = 0;
  /// Where it is in the image.
  std::uint64_t offset = 0;

  std::uint64_t spare() const { return name == ".debug_str" ? InflatedDwarf::spare_string_size : 0; }
};

/// dwz writes such files, and libdw 0.188 refuses them.
bool holds_only_strings(const ElfFile& file) {
  return !file.has_dwarf() && file.find_section(".debug_line") == nullptr && file.find_section(".debug_str") != nullptr;
}

std::vector<Part> list_parts(const ElfFile& file) {
  std::vector<Part> parts;
  static constexpr std::array<std::uint8_t, 4> unused_table{};
  if (holds_only_strings(file)) parts.push_back({".debug_line", unused_table, 0, unused_table.size()});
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

// The image is: ELF header, section names, section table, sections.
constexpr std::uint64_t names_offset = 64;
constexpr std::uint64_t table_offset = 512;
constexpr std::uint64_t sections_offset = 2048;

/// Each of the image's two regions ends with this, which a cache entry that never reached the disk lacks.
constexpr std::string_view end_mark = "inflated";

struct ImageLayout {
  std::vector<Part> parts;
  /// They start on a page, so that they can be mapped from a cache entry of their own. Their end is the image's.
  Range location_lists;
};

/// Nothing if the sections claim to inflate past the limit.
std::optional<ImageLayout> lay_out(const ElfFile& file) {
  constexpr std::uint64_t largest_page = 64 << 10;
  ImageLayout layout{list_parts(file)};
  std::uint64_t limit = always_allowed_size;
  for (const Part& part : layout.parts) limit += max_expansion * part.stored.size();
  auto& [start, end] = layout.location_lists;
  end = sections_offset;
  for (Part& part : layout.parts) {
    const bool begins_lists = start == 0 && part.name.starts_with(".debug_loc");
    const std::uint64_t alignment = begins_lists ? largest_page : 8;
    part.offset = (end + end_mark.size() + alignment - 1) / alignment * alignment;
    if (begins_lists) start = part.offset;
    end = saturating_add(part.offset + part.spare(), part.size);
    if (end > limit) return std::nullopt;
  }
  end += end_mark.size();
  if (start == 0) start = end;
  return layout;
}

template <typename FileHeader, typename SectionHeader>
void write_headers(const ElfFile& file, const std::vector<Part>& parts, ByteSpan image) {
  using Size = decltype(SectionHeader::sh_size);
  std::vector<SectionHeader> table(2);
  table[1] = {.sh_type = SHT_STRTAB, .sh_offset = names_offset, .sh_size = table_offset - names_offset};
  std::uint32_t name = 1;
  for (const Part& part : parts) {
    std::ranges::copy(part.name, &image[names_offset + name]);
    table.push_back({.sh_name = name,
                     .sh_type = SHT_PROGBITS,
                     .sh_offset = static_cast<Size>(part.offset),
                     .sh_size = static_cast<Size>(part.size + part.spare())});
    name += static_cast<std::uint32_t>(part.name.size() + 1);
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
}

}  // namespace

bool InflatedDwarf::is_needed_for(const ElfFile& file) {
  const auto is_compressed = [](const ElfFile::NamedSection& section) {
    return (section.header.sh_flags & SHF_COMPRESSED) != 0;
  };
  return file.header().e_ident[EI_DATA] == ELFDATA2LSB &&
         (holds_only_strings(file) || std::ranges::any_of(file.named_sections(), is_compressed));
}

InflatedDwarf::InflatedDwarf(const ElfFile& file, const DiskCache& cache, const std::string& key)
    : file_(file), cache_(cache), key_(key) {
  const auto layout = lay_out(file);
  if (!layout) return;
  const std::uint64_t size = layout->location_lists.end;
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return;
  // Page faults on small pages would take as long as the decompression.
  madvise(start, size, MADV_HUGEPAGE);
  image_ = {static_cast<std::uint8_t*>(start), size};
  if (!load({0, layout->location_lists.start}, key)) return;
  (file.header().e_ident[EI_CLASS] == ELFCLASS64 ? write_headers<Elf64_Ehdr, Elf64_Shdr>
                                                 : write_headers<Elf32_Ehdr, Elf32_Shdr>)(file, layout->parts, image_);
  location_lists_ = layout->location_lists;
  elf_ = elf_memory(static_cast<char*>(start), size);
}

InflatedDwarf::~InflatedDwarf() {
  elf_end(elf_);
  if (!image_.empty()) munmap(image_.data(), image_.size());
}

void InflatedDwarf::load_location_lists() {
  const Range region = std::exchange(location_lists_, {});
  // An empty list means "lost", whereas a half-inflated one could mean anything.
  if (region.size() > 0 && !load(region, key_.empty() ? "" : key_ + "-lists"))
    std::ranges::fill(image_.subspan(region.start, region.size()), 0);
}

/// Fills a region of the image from the cache, or else inflates its sections and stores them there.
bool InflatedDwarf::load(Range region, const std::string& key) {
  const ByteSpan bytes = image_.subspan(region.start, region.size());
  const auto map_cached = [&] {
    const auto entry = key.empty() ? std::nullopt : cache_.open(key);
    std::array<std::uint8_t, end_mark.size()> mark{};
    if (entry) entry->read_at(bytes.size() - mark.size(), mark);
    return entry && entry->size() == bytes.size() && as_text(mark) == end_mark &&
           mmap(bytes.data(), bytes.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
                entry->descriptor(), 0) != MAP_FAILED;
  };
  if (map_cached()) return true;
  for (const Part& part : lay_out(file_).value_or(ImageLayout()).parts) {
    if (region.contains(part.offset) && !inflate(part, image_.subspan(part.offset, part.size))) return false;
  }
  std::ranges::copy(end_mark, bytes.last(end_mark.size()).begin());
  if (!key.empty()) cache_.store(key, bytes);
  // When the region is mapped from the cache, only the pages in use count towards this process's memory.
  map_cached();
  return true;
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

}  // namespace inquest
