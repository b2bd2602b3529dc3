#include "binary/dwarf/inflated_dwarf.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "base/parallel.h"
#include "binary/dwarf/debug_section.h"

namespace inquest {
namespace {

// Real debug information shrinks about fivefold.
constexpr std::uint64_t max_expansion = 50;
constexpr std::uint64_t always_allowed_size = 64 << 20;
constexpr std::uint64_t largest_page = 64 << 10;

/// The location lists come last.
constexpr auto needed_sections = std::to_array<std::string_view>(
    {".debug_info", ".debug_abbrev", ".debug_line", ".debug_line_str", ".debug_str", ".debug_str_offsets",
     ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_types", ".debug_frame", ".gnu_debugaltlink",
     ".debug_loc", ".debug_loclists"});

struct Part : DebugSection {
  /// Where it is in the image.
  std::uint64_t offset = 0;

  std::uint64_t spare() const { return name == ".debug_str" ? InflatedDwarf::spare_string_size : 0; }
};

/// dwz writes such files, and libdw 0.188 refuses them.
bool holds_only_strings(const ElfFile& file) {
  return !file.has_dwarf() && file.find_section(".debug_line") == nullptr && file.find_section(".debug_str") != nullptr;
}

/// gelf_getchdr is not used, because it may not be called on two threads.
template <typename Header>
void add_compressed(std::string_view name, ByteView stored, std::vector<Part>& parts) {
  if (stored.size() <= sizeof(Header)) return;
  const auto header = ByteReader(stored, name).read<Header>();
  parts.push_back({{name, stored.subspan(sizeof header), header.ch_type, header.ch_size}});
}

std::vector<Part> list_parts(const ElfFile& file) {
  std::vector<Part> parts;
  static constexpr std::array<std::uint8_t, 4> unused_table{};
  if (holds_only_strings(file)) parts.push_back({{".debug_line", unused_table, 0, unused_table.size()}});
  for (const std::string_view name : needed_sections) {
    const ElfFile::NamedSection* section = file.find_section(name);
    if (section == nullptr) section = file.find_section(fmt::format("{}.dwo", name));
    const ByteView stored = file.content(section);
    if (stored.empty()) continue;
    if ((section->header.sh_flags & SHF_COMPRESSED) == 0) {
      parts.push_back({{section->name, stored, 0, stored.size()}});
    } else if (file.header().e_ident[EI_CLASS] == ELFCLASS64) {
      add_compressed<Elf64_Chdr>(section->name, stored, parts);
    } else {
      add_compressed<Elf32_Chdr>(section->name, stored, parts);
    }
  }
  return parts;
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

/// Inflates the sections of one region, and ends it with the mark. `write` is called on several threads, with offsets
/// from the region's start.
bool inflate_region(const ElfFile& file, Range region, const std::function<void(std::uint64_t, ByteView)>& write) {
  constexpr std::uint64_t size_per_thread = 1 << 20;
  constexpr std::uint64_t max_threads = 3;
  std::vector<Part> parts = lay_out(file).value_or(ImageLayout()).parts;
  std::erase_if(parts, [&](const Part& part) { return !region.contains(part.offset); });
  std::atomic<bool> is_intact = true;
  for_each_in_parallel(parts.size(), std::min(region.size() / size_per_thread, max_threads), [&](std::size_t index) {
    const std::uint64_t start = parts[index].offset - region.start;
    if (!inflate_section(file, parts[index],
                         [&](std::uint64_t offset, ByteView piece) { write(start + offset, piece); }))
      is_intact = false;
  });
  if (is_intact) write(region.size() - end_mark.size(), as_bytes(end_mark));
  return is_intact;
}

std::optional<File> cached_region(const DiskCache& cache, const std::string& key, Range region) {
  auto entry = cache.open(key);
  std::array<std::uint8_t, end_mark.size()> mark{};
  if (entry) entry->read_at(region.size() - mark.size(), mark);
  return entry && entry->size() == region.size() && as_text(mark) == end_mark ? std::move(entry) : std::nullopt;
}

/// The region's entry in the cache. If there is none, one process inflates it straight into the file, and others wait.
std::optional<File> cache_region(const ElfFile& file, const DiskCache& cache, const std::string& key, Range region) {
  if (key.empty() || region.size() == 0) return std::nullopt;
  if (auto entry = cached_region(cache, key, region)) return entry;
  const File lock = cache.lock(key);
  if (auto entry = cached_region(cache, key, region)) return entry;
  cache.store(key, region.size(), [&](const File& entry) {
    return inflate_region(file, region, [&](std::uint64_t offset, ByteView piece) {
      if (pwrite(entry.descriptor(), piece.data(), piece.size(), static_cast<off_t>(offset)) != std::ssize(piece))
        fail("the cache is full");
    });
  });
  return cached_region(cache, key, region);
}

std::string key_of_lists(const std::string& key) {
  return key.empty() ? "" : key + "-lists";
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

void InflatedDwarf::fill_cache(const ElfFile& file, const DiskCache& cache, const std::string& key, Region region) {
  const auto layout = lay_out(file);
  if (layout && region == Region::main) cache_region(file, cache, key, {0, layout->location_lists.start});
  if (layout && region == Region::location_lists) cache_region(file, cache, key_of_lists(key), layout->location_lists);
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
  if (region.size() > 0 && !load(region, key_of_lists(key_)))
    std::ranges::fill(image_.subspan(region.start, region.size()), 0);
}

/// When a region is mapped from the cache, only the pages in use count towards this process's memory.
bool InflatedDwarf::load(Range region, const std::string& key) {
  const ByteSpan bytes = image_.subspan(region.start, region.size());
  const auto entry = cache_region(file_, cache_, key, region);
  if (entry && mmap(bytes.data(), bytes.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
                    entry->descriptor(), 0) != MAP_FAILED) {
    if (region.start == 0) mapped_size_ = region.size();
    return true;
  }
  return inflate_region(file_, region, [&](std::uint64_t offset, ByteView piece) {
    std::ranges::copy(piece, bytes.subspan(offset).begin());
  });
}

void InflatedDwarf::release_pages() const {
  // The first page has this process's headers.
  if (mapped_size_ > largest_page) madvise(&image_[largest_page], mapped_size_ - largest_page, MADV_DONTNEED);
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
