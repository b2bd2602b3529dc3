#include "dump/core/elf_core.h"

#include <elf.h>

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "binary/elf/elf_headers.h"
#include "dump/core/core_memory.h"
#include "dump/core/core_notes.h"
#include "dump/core/initial_stack.h"
#include "dump/modules.h"

namespace inquest {
namespace {

constexpr std::uint64_t max_segments = 4'000'000;
constexpr std::uint64_t max_notes_size = 1ULL << 30;
constexpr std::size_t max_reserved_threads = 100'000;

const Architecture& architecture_of(const Elf64_Ehdr& header) {
  const Architecture* architecture = elf_architecture(header);
  if (architecture != nullptr &&
      header.e_ident[EI_CLASS] == (architecture->pointer_size == 8 ? ELFCLASS64 : ELFCLASS32))
    return *architecture;
  fail("the core is from another kind of CPU (ELF machine {}); x86-64, i386 and AArch64 cores can be read",
       header.e_machine);
}

/// A count too large for the ELF header is in sh_info of section 0.
std::uint64_t segment_count(ByteSource& source, const Elf64_Ehdr& header) {
  if (header.e_phnum != PN_XNUM) return header.e_phnum;
  const std::size_t field =
      header.e_ident[EI_CLASS] == ELFCLASS32 ? offsetof(Elf32_Shdr, sh_info) : offsetof(Elf64_Shdr, sh_info);
  std::uint32_t count = 0;
  if (source.read_at(saturating_add(header.e_shoff, field), writable_bytes(count)) == sizeof count) return count;
  // The kernel writes that section last. The first segment, the notes, starts where the table ends.
  const auto first = parse_segment_headers(header, read_up_to(source, header.e_phoff, header.e_phentsize));
  if (first.empty() || first[0].p_type != PT_NOTE) fail("the core is truncated in its table of segments");
  return saturating_sub(first[0].p_offset, header.e_phoff) / header.e_phentsize;
}

std::vector<Elf64_Phdr> read_program_headers(ByteSource& source, const Elf64_Ehdr& header) {
  if (header.e_phentsize != segment_header_size(header)) fail("the core's ELF header is damaged");
  const std::uint64_t count = segment_count(source, header);
  if (count > max_segments) fail("the core claims {} segments, more than the limit of {}", count, max_segments);
  const Bytes table = read_up_to(source, header.e_phoff, count * header.e_phentsize);
  if (table.size() < count * header.e_phentsize) fail("the core is truncated in its table of segments");
  return parse_segment_headers(header, table);
}

void warn_of_missing_stacks(Process& process, const std::vector<CoreSegment>& segments) {
  std::size_t count = 0;
  for (const Thread& thread : process.threads) {
    // After an overflow the stack pointer is in a guard page, which is never dumped.
    const Address sp = thread.registers.or_zero(process.architecture->sp);
    const CoreSegment* stack = find_range(segments, sp);
    if (stack != nullptr && (stack->permissions & may_write) != 0 && stack->dumped == 0) ++count;
  }
  if (count == 0) return;
  process.warnings.push_back(
      fmt::format("the dump leaves out the stack of {}, as when coredump_filter lacks bit 0 (anonymous memory)",
                  counted(count, "thread")));
}

/// The kernel lists every mapping as a segment; gcore lists some only as mapped files.
void merge_mappings(const std::vector<CoreSegment>& segments, std::vector<Mapping>& mappings) {
  std::vector<Mapping> files = std::exchange(mappings, {});
  std::ranges::sort(files, {}, &Mapping::start);
  mappings.reserve(files.size() + segments.size());
  auto next_file = files.begin();
  const auto add_files_up_to = [&](Address start) {
    for (; next_file != files.end() && next_file->start <= start; ++next_file) {
      Mapping& file = mappings.emplace_back(*next_file);
      if (const CoreSegment* segment = find_range(segments, file.start)) file.permissions = segment->permissions;
    }
  };
  for (const CoreSegment& segment : segments) {
    add_files_up_to(segment.start);
    if (find_range(files, segment.start) == nullptr)
      mappings.push_back({{segment.start, segment.end}, segment.permissions});
  }
  add_files_up_to(UINT64_MAX);
}

std::string case_id(std::string notes_hash, const Process& process, Memory& memory) {
  std::array<std::uint8_t, 16> random{};
  const auto address = process.auxiliary_value(auxv::random_bytes);
  if (address && memory.read(*address, random) == ReadStatus::ok) notes_hash += as_text(random);
  return hash_in_hex(notes_hash, 24);
}

}  // namespace

bool looks_like_core(std::string_view start) {
  return start.starts_with(ELFMAG) && elf_type(start).value_or(ET_CORE) == ET_CORE;
}

Snapshot read_core(OpenInput input) {
  const std::string_view start = input.stream->start();
  if (!looks_like_core(start)) {
    if (start.empty() && !input.stream->damage().empty()) throw Error(input.stream->damage());
    if (start.empty()) throw WrongKind("the file is empty");
    throw WrongKind(start.starts_with(ELFMAG) ? "it is a program or library, not a core dump"
                                              : "it is not a core dump");
  }
  std::unique_ptr<ByteSource> source = random_access(std::move(input));
  Snapshot snapshot;
  Process& process = snapshot.process;
  const auto elf_header = parse_elf_header(read_up_to(*source, 0, sizeof(Elf64_Ehdr)));
  if (!elf_header) fail("the core is truncated in its ELF header");
  process.architecture = &architecture_of(*elf_header);

  std::vector<CoreSegment> segments;
  std::string notes_hash;
  std::uint64_t notes_size = 0;
  std::uint64_t full_size =
      saturating_add(elf_header->e_shoff, std::uint64_t{elf_header->e_shnum} * elf_header->e_shentsize);
  const std::vector<Elf64_Phdr> headers = read_program_headers(*source, *elf_header);
  segments.reserve(headers.size());
  // A thread's stack and its guard page are two segments.
  process.threads.reserve(std::min(headers.size() / 2, max_reserved_threads));
  for (const Elf64_Phdr& header : headers) {
    if (header.p_filesz > 0) full_size = std::max(full_size, saturating_add(header.p_offset, header.p_filesz));
    if (header.p_type == PT_LOAD && header.p_memsz > 0) {
      segments.push_back({{header.p_vaddr, saturating_add(header.p_vaddr, header.p_memsz)},
                          header.p_offset,
                          std::min(header.p_filesz, header.p_memsz),
                          header.p_flags & (PF_R | PF_W | PF_X)});
    } else if (header.p_type == PT_NOTE) {
      notes_size = saturating_add(notes_size, header.p_filesz);
      if (notes_size > max_notes_size) fail("the core's notes are larger than the limit of {} bytes", max_notes_size);
      notes_hash +=
          read_core_notes(*source, {header.p_offset, saturating_add(header.p_offset, header.p_filesz)}, process);
    }
  }
  if (process.threads.empty()) {
    fail("the core {}, so it has no registers",
         source->size() < full_size ? "is truncated before its notes" : "lists no thread");
  }
  if (!std::ranges::is_sorted(segments, {}, &CoreSegment::start)) std::ranges::sort(segments, {}, &CoreSegment::start);
  merge_mappings(segments, process.mappings);
  warn_of_missing_stacks(process, segments);

  ByteSource& content = *source;
  snapshot.memory = core_memory(std::move(source), std::move(segments), process);
  snapshot.is_truncated = content.size() < full_size;
  if (snapshot.is_truncated) {
    process.warnings.push_back(fmt::format("the dump is truncated: it has {} of its {} bytes",
                                           with_commas(content.size()), with_commas(full_size)));
  }
  find_modules(process, *snapshot.memory);
  read_command_line(process, *snapshot.memory);
  snapshot.id = case_id(notes_hash, process, *snapshot.memory);
  return snapshot;
}

}  // namespace inquest
