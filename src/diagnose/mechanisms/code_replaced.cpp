// Writing over a loaded library, as `cp` does, truncates its file. The kernel then drops every page of it, even the
// ones that the loader had relocated, and reads the new file in their place.

#include <elf.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "binary/elf/elf_headers.h"
#include "diagnose/rules.h"

namespace inquest {
namespace {

/// Whether the loader's changes to the dynamic section of the file at `start` are there. glibc's loader adds the load
/// address to DT_STRTAB in place. Nothing if the dump does not show.
std::optional<bool> is_relocated(ProcessImage& image, Address start) {
  constexpr std::size_t max_segments = 32, max_entries = 128;
  const Bytes first_page = image.peek_up_to(start, 4096);
  const auto header = parse_elf_header(first_page);
  const std::size_t table_size = header ? header->e_phnum * segment_header_size(*header) : 0;
  if (!header || header->e_type != ET_DYN || header->e_phnum > max_segments ||
      saturating_add(header->e_phoff, table_size) > first_page.size())
    return std::nullopt;
  const std::vector<Elf64_Phdr> segments =
      parse_segment_headers(*header, ByteView(first_page).subspan(header->e_phoff, table_size));
  const auto dynamic = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (dynamic == segments.end() || (dynamic->p_flags & PF_W) == 0) return std::nullopt;
  const std::uint64_t word = image.architecture().pointer_size;
  const Address entries = start + dynamic->p_vaddr;
  std::uint8_t byte = 0;
  const ReadStatus status = image.peek_dump(entries, writable_bytes(byte));
  if (status == ReadStatus::not_kept || status == ReadStatus::truncated) return std::nullopt;
  const Mapping* mapping = image.mapping_at(entries);
  const bool is_in_its_file = mapping != nullptr && mapping->path == image.mapping_at(start)->path;
  // Relocated pages are always dumped, unless anonymous memory is left out altogether.
  if (is_in_its_file && status != ReadStatus::ok && mapping->allows(may_write)) return std::nullopt;
  for (std::size_t i = 0; is_in_its_file && status == ReadStatus::ok && i < max_entries &&
                          image.peek_word(entries + 2 * i * word).value_or(0) != 0;
       ++i) {
    if (image.peek_word(entries + 2 * i * word) == DT_STRTAB && image.peek_word(entries + (2 * i + 1) * word) > start)
      return true;
  }
  return false;
}

void keep_evidence(ProcessImage& image, Address start) {
  constexpr std::uint64_t max_size = 2048;
  const Bytes first_page = image.peek_up_to(start, 4096);
  image.keep({start, start + first_page.size()});
  const auto header = parse_elf_header(first_page);
  if (!header || header->e_phoff > first_page.size()) return;
  const ByteView table = ByteView(first_page).subspan(header->e_phoff);
  for (const Elf64_Phdr& segment : parse_segment_headers(
           *header, table.first(std::min(table.size(), header->e_phnum * segment_header_size(*header))))) {
    if (segment.p_type == PT_DYNAMIC) image.keep({start + segment.p_vaddr, start + segment.p_vaddr + max_size});
  }
}

/// The first mapping of the library that holds the address.
const Mapping* library_at(const ProcessImage& image, Address address) {
  const Mapping* mapping = image.mapping_at(address);
  if (mapping == nullptr || mapping->path.empty() || !mapping->allows(may_execute)) return nullptr;
  const Mapping* first = image.process().mappings.data();
  const std::string& path = mapping->path;
  while (mapping != first && (mapping - 1)->path == path && ((mapping - 1)->file_offset <= mapping->file_offset))
    --mapping;
  return mapping->file_offset == 0 ? mapping : nullptr;
}

}  // namespace

std::optional<Diagnosis> rules::code_replaced(const Crash& crash) {
  constexpr std::size_t max_frames = 4;
  if (!crash.fault.by_instruction) return std::nullopt;
  ProcessImage& image = crash.image;
  // A jump through a slot that has lost its relocation leaves only a return address.
  std::vector<Address> places = {crash.pc};
  if (crash.jump)
    places.push_back(image.architecture().pushes_return_address()
                         ? image.word(crash.sp).value_or(0)
                         : crash.fault.registers.or_zero(image.architecture().link));
  for (const RawFrame& frame :
       std::span(crash.fault.stack.frames).first(std::min(max_frames, crash.fault.stack.frames.size()))) {
    if (frame.trust != Trust::scan || crash.jump) places.push_back(Unwinder(image).place(frame));
  }
  const auto program = std::ranges::find_if(image.process().modules, &Module::is_program);
  std::set<const Mapping*> tried;
  for (const Address place : places) {
    const Mapping* library = library_at(image, place);
    // The kernel does not let a running program's own file be written.
    if (library == nullptr || !tried.insert(library).second ||
        (program != image.process().modules.end() && program->contains(place)))
      continue;
    const bool is_cut_short = crash.signal_number() == signals::bus && place == crash.pc && crash.fault.signal &&
                              crash.fault.signal->address == place;
    if (!is_cut_short && is_relocated(image, library->start) != false) continue;
    // Another library shows that this loader relocates in place.
    const auto control = std::ranges::find_if(image.process().modules, [&](const Module& module) {
      return !module.in_memory && image.mapping_at(module.start) != nullptr &&
             is_relocated(image, module.start) == true;
    });
    if (!is_cut_short && control == image.process().modules.end()) continue;
    keep_evidence(image, library->start);
    if (!is_cut_short) keep_evidence(image, control->start);
    const std::string name(base_name(library->path));
    return Diagnosis{
        .mechanism = mechanisms::code_replaced,
        .summary = fmt::format("{} was overwritten while the process was using it, so the thread ran the wrong bytes.",
                               library->path),
        .evidence = {is_cut_short ? "The kernel had no page for the instruction: the file had become shorter."
                                  : "The loader's relocations are gone from its dynamic section, which happens when a "
                                    "mapped file is truncated and rewritten.",
                     "Its frames have no names, since the file is no longer the one that was loaded. Install a library "
                     "by renaming it into place."},
        .suspect_module = name,
        .site_frames = {{.module = name, .function = name}},
        .misnamed_module = image.module_at(place)};
  }
  return std::nullopt;
}

}  // namespace inquest
