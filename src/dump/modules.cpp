#include "dump/modules.h"

#include <elf.h>

#include <algorithm>

#include "binary/elf/elf_headers.h"
#include "binary/elf/elf_notes.h"
#include "dump/core/link_map.h"

namespace inquest {
namespace {

constexpr std::size_t max_segments = 256;
constexpr std::size_t max_notes_size = 4096;

/// The program headers, moved to where they were loaded; none if there is no ELF header at `start`.
std::vector<Elf64_Phdr> loaded_segments(Address start, Memory& memory) {
  Bytes bytes(sizeof(Elf64_Ehdr));
  const auto header = memory.read(start, bytes) == ReadStatus::ok ? parse_elf_header(bytes) : std::nullopt;
  if (!header) return {};
  bytes.resize(std::min<std::size_t>(header->e_phnum, max_segments) * segment_header_size(*header));
  if (memory.read(start + header->e_phoff, bytes) != ReadStatus::ok) return {};
  std::vector<Elf64_Phdr> segments = parse_segment_headers(*header, bytes);
  const auto first = std::find_if(segments.begin(), segments.end(), [](const auto& s) { return s.p_type == PT_LOAD; });
  if (first == segments.end()) return {};
  const Address bias = start - (first->p_vaddr & ~page_mask);
  for (Elf64_Phdr& segment : segments) segment.p_vaddr += bias;
  return segments;
}

/// A library that was only read through mmap, as crash handlers do, is not laid out as its headers say.
bool is_loaded_as_code(const std::vector<Elf64_Phdr>& segments, const Mapping& first, const Process& process) {
  return std::all_of(segments.begin(), segments.end(), [&](const Elf64_Phdr& segment) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0 || segment.p_memsz == 0) return true;
    const Mapping* mapping = find_range(process.mappings, segment.p_vaddr);
    return mapping != nullptr && (mapping->path == first.path || mapping->path.empty()) &&
           (mapping->allows(may_execute) || mapping->allows(permissions_unknown));
  });
}

void read_segments(const std::vector<Elf64_Phdr>& segments, Memory& memory, Process& process, Module& module) {
  BuildNotes notes;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_NOTE) {
      Bytes content(std::min<std::uint64_t>(segment.p_filesz, max_notes_size));
      if (memory.read(segment.p_vaddr, content) == ReadStatus::ok) notes.read(content, segment.p_align);
    }
    if (segment.p_type != PT_LOAD) continue;
    const Range loaded{segment.p_vaddr & ~page_mask, saturating_add(segment.p_vaddr, segment.p_memsz)};
    module.end = std::max(module.end, loaded.end);
    auto mapping = std::lower_bound(process.mappings.begin(), process.mappings.end(), loaded.start,
                                    [](const Mapping& m, Address start) { return m.start < start; });
    for (; mapping != process.mappings.end() && mapping->start < loaded.end; ++mapping) {
      if (mapping->allows(permissions_unknown)) mapping->permissions = segment.p_flags & (PF_R | PF_W | PF_X);
    }
  }
  module.build_id = notes.build_id;
  module.package_version = notes.package_version;
}

/// Without its header, a module is the run of mappings of one file, if any of them may be code.
bool extend_over_file(std::size_t first, const Process& process, Module& module) {
  bool has_code = false;
  for (std::size_t i = first; i < process.mappings.size() && process.mappings[i].path == module.path; ++i) {
    module.end = process.mappings[i].end;
    has_code = has_code || process.mappings[i].allows(may_execute) ||
               (i > first && process.mappings[i].allows(permissions_unknown));
  }
  return has_code;
}

/// With neither header nor path, a module runs on through its dynamic section and its first writable mapping.
Address end_of_data(const LinkedFile& file, Address next_file, const Process& process) {
  constexpr std::uint64_t largest_gap = 2 << 20;
  Address end = file.start;
  auto mapping = std::ranges::upper_bound(process.mappings, file.start, {}, &Mapping::end);
  for (; mapping != process.mappings.end() && mapping->start < next_file; ++mapping) {
    if (saturating_sub(mapping->start, end) > largest_gap) break;
    end = std::min(mapping->end, next_file);
    if (mapping->allows(may_write) && end > file.dynamic) break;
  }
  return end;
}

/// gcore lists code only among the mapped files, so without that list the headers must supply it.
void add_missing_mappings(const std::vector<Elf64_Phdr>& segments, std::vector<Mapping>& mappings) {
  for (const Elf64_Phdr& segment : segments) {
    const Range pages{segment.p_vaddr & ~page_mask,
                      saturating_add(segment.p_vaddr, segment.p_memsz + page_mask) & ~page_mask};
    const auto next = std::ranges::upper_bound(mappings, pages.start, {}, &Mapping::end);
    if (segment.p_type == PT_LOAD && pages.size() > 0 && (next == mappings.end() || next->start >= pages.end))
      mappings.insert(next, {pages, segment.p_flags & (PF_R | PF_W | PF_X)});
  }
}

void add_linked_modules(Process& process, Memory& memory) {
  const std::vector<LinkedFile> files = read_link_map(process, memory);
  const std::vector<Module> known = process.modules;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const LinkedFile& file = files[i];
    if (find_range(known, file.start) != nullptr) continue;
    Module module{{file.start, file.start}, file.path};
    const std::vector<Elf64_Phdr> segments = loaded_segments(file.start, memory);
    add_missing_mappings(segments, process.mappings);
    read_segments(segments, memory, process, module);
    if (module.size() == 0)
      module.end = end_of_data(file, i + 1 < files.size() ? files[i + 1].start : UINT64_MAX, process);
    module.is_program = module.contains(process.auxiliary_value(auxv::entry).value_or(0));
    if (module.size() > 0) process.modules.push_back(std::move(module));
  }
  std::ranges::sort(process.modules, {}, &Module::start);
}

}  // namespace

void find_modules(Process& process, Memory& memory) {
  const auto vdso = process.auxiliary_value(auxv::vdso);
  const Address entry = process.auxiliary_value(auxv::entry).value_or(0);
  for (std::size_t i = 0; i < process.mappings.size(); ++i) {
    const Mapping& mapping = process.mappings[i];
    const bool in_memory = mapping.start == vdso;
    if (!in_memory && (mapping.path.empty() || mapping.file_offset != 0)) continue;
    Module* enclosing =
        !process.modules.empty() && process.modules.back().contains(mapping.start) ? &process.modules.back() : nullptr;
    // lld and mold map the start of a file more than once.
    if (enclosing != nullptr && enclosing->path == mapping.path) continue;

    Module module{{mapping.start, mapping.end}, in_memory ? "linux-vdso.so.1" : mapping.path};
    module.in_memory = in_memory;
    const std::vector<Elf64_Phdr> segments = loaded_segments(mapping.start, memory);
    if (segments.empty()) {
      std::uint8_t byte = 0;
      const bool not_elf = memory.read(mapping.start, writable_bytes(byte)) == ReadStatus::ok;
      if (not_elf || (!in_memory && !extend_over_file(i, process, module))) continue;
    } else {
      if (!is_loaded_as_code(segments, mapping, process)) continue;
      read_segments(segments, memory, process, module);
    }
    module.is_program = module.contains(entry);
    // The kernel leaves the gap between a loader's code and its data free, and on AArch64 often puts the vDSO there.
    if (enclosing != nullptr) enclosing->end = module.start;
    process.modules.push_back(std::move(module));
  }
  if (std::ranges::all_of(process.mappings, [](const Mapping& mapping) { return mapping.path.empty(); }))
    add_linked_modules(process, memory);
}

}  // namespace inquest
