// The layouts are those that core_notes.cpp reads.

#include "dump/core/core_writer.h"

#include <elf.h>

#include <algorithm>

#include "arch/architecture.h"

namespace inquest {
namespace {

class RecordWriter {
 public:
  explicit RecordWriter(unsigned word_size) : word_size_(word_size) {}

  Bytes bytes;

  RecordWriter& number(std::uint64_t value, std::size_t size) { return add(writable_bytes(value).first(size)); }
  RecordWriter& word(std::uint64_t value) { return number(value, word_size_); }

  RecordWriter& add(ByteView more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
    return *this;
  }

  /// Pads with zeros, or cuts what has been written.
  RecordWriter& at(std::size_t offset) {
    bytes.resize(offset);
    return *this;
  }

  void note(std::uint32_t type, const RecordWriter& content) {
    constexpr std::string_view owner("CORE\0\0\0\0", 8);
    number(5, 4).number(content.bytes.size(), 4).number(type, 4).add(as_bytes(owner)).add(content.bytes);
    at((bytes.size() + 3) / 4 * 4);
  }

 private:
  unsigned word_size_;
};

RecordWriter thread_status(const Process& process, const Thread& thread) {
  const unsigned word = process.architecture->pointer_size;
  RecordWriter status(word);
  status.at(12).number(process.signal.value_or(SignalInfo()).number, 2);
  status.at(16 + word).word(thread.blocked_signals).number(thread.id, 4).at(32 + 10 * word);
  for (const Register reg : process.architecture->core_registers) status.word(thread.registers.or_zero(reg));
  return status.word(0);
}

RecordWriter process_information(const Process& process) {
  constexpr std::size_t command_size = 16, arguments_size = 80;
  const std::size_t pid = process.architecture->pointer_size == 8 ? 24 : 12, command = pid + 16,
                    arguments = command + command_size;
  RecordWriter information(process.architecture->pointer_size);
  information.at(pid).number(process.pid, 4).at(command).add(as_bytes(process.command)).at(arguments - 1).at(arguments);
  for (const std::string& argument : process.command_line) information.add(as_bytes(argument + " "));
  return information.at(arguments + arguments_size - 1).number(0, 1);
}

RecordWriter signal_information(const SignalInfo& signal, unsigned word) {
  constexpr std::size_t size = 128;
  RecordWriter information(word);
  information.number(signal.number, 4)
      .at(8)
      .number(signal.code.value_or(signals::sent_by_kernel), 4)
      .at(word == 8 ? 16 : 12);
  if (signal.sender_pid) information.number(*signal.sender_pid, 4).number(signal.sender_uid.value_or(0), 4);
  return information.word(signal.address.value_or(0)).at(size);
}

RecordWriter mapped_files(const Process& process) {
  constexpr std::uint64_t page_size = 4096;
  std::vector<Mapping> files = process.mappings;
  std::erase_if(files, [](const Mapping& mapping) { return !mapping.path.starts_with('/'); });
  RecordWriter list(process.architecture->pointer_size);
  list.word(files.size()).word(page_size);
  for (const Mapping& file : files) list.word(file.start).word(file.end).word(file.file_offset / page_size);
  for (const Mapping& file : files) list.add(as_bytes(file.path)).number(0, 1);
  return list;
}

Bytes notes_of(const Process& process) {
  const Architecture& architecture = *process.architecture;
  const unsigned word = architecture.pointer_size;
  RecordWriter notes(word);
  for (const Thread& thread : process.threads) {
    notes.note(NT_PRSTATUS, thread_status(process, thread));
    if (&thread != process.threads.data()) continue;
    notes.note(NT_PRPSINFO, process_information(process));
    if (process.signal) notes.note(NT_SIGINFO, signal_information(*process.signal, word));
    RecordWriter auxiliary(word);
    for (const auto& [key, value] : process.auxiliary) auxiliary.word(key).word(value);
    notes.note(NT_AUXV, auxiliary.word(AT_NULL).word(0));
    notes.note(NT_FILE, mapped_files(process));
    if (process.vector_registers.empty()) continue;
    const VectorRegisters& layout = architecture.vector_registers;
    notes.note(NT_FPREGSET,
               RecordWriter(word).at(layout.offset_in_note).add(process.vector_registers).at(layout.note_size));
  }
  return std::move(notes.bytes);
}

template <typename FileHeader, typename SegmentHeader>
Bytes headers_of(const Process& process, std::size_t notes_size, const std::vector<Range>& blocks) {
  using Size = decltype(SegmentHeader::p_offset);
  FileHeader header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, sizeof(Size) == 8 ? ELFCLASS64 : ELFCLASS32,
                                ELFDATA2LSB, EV_CURRENT},
                    .e_type = ET_CORE,
                    .e_machine = process.architecture->elf_machine,
                    .e_version = EV_CURRENT,
                    .e_phoff = sizeof(FileHeader),
                    .e_ehsize = sizeof(FileHeader),
                    .e_phentsize = sizeof(SegmentHeader),
                    .e_phnum = static_cast<std::uint16_t>(blocks.size() + 1)};
  RecordWriter headers(sizeof(Size));
  headers.add(writable_bytes(header));
  std::uint64_t offset = sizeof header + header.e_phnum * sizeof(SegmentHeader);
  const auto add_segment = [&](std::uint32_t type, Range range, unsigned permissions) {
    SegmentHeader segment{.p_type = type};
    segment.p_flags = permissions;
    segment.p_offset = static_cast<Size>(std::exchange(offset, offset + range.size()));
    segment.p_vaddr = static_cast<Size>(range.start);
    segment.p_filesz = segment.p_memsz = static_cast<Size>(range.size());
    headers.add(writable_bytes(segment));
  };
  add_segment(PT_NOTE, {0, notes_size}, 0);
  for (const Range& block : blocks) {
    const Mapping* mapping = find_range(process.mappings, block.start);
    add_segment(PT_LOAD, block,
                mapping != nullptr && !mapping->allows(permissions_unknown) ? mapping->permissions : PF_R | PF_W);
  }
  return std::move(headers.bytes);
}

}  // namespace

void write_core(const Snapshot& snapshot, const File& out) {
  constexpr std::uint64_t step = 1 << 20;
  const Process& process = snapshot.process;
  std::vector<Range> blocks = snapshot.memory->contents();
  // A truncated dump lists more than it holds.
  std::erase_if(blocks, [&](const Range& block) {
    std::uint8_t last = 0;
    return snapshot.memory->read(block.end - 1, writable_bytes(last)) != ReadStatus::ok;
  });
  if (blocks.size() >= PN_XNUM - 1) fail("its memory is in too many pieces for a core");
  const Bytes notes = notes_of(process);
  out.write(process.architecture->pointer_size == 8
                ? headers_of<Elf64_Ehdr, Elf64_Phdr>(process, notes.size(), blocks)
                : headers_of<Elf32_Ehdr, Elf32_Phdr>(process, notes.size(), blocks));
  out.write(notes);
  for (const Range& block : blocks) {
    for (std::uint64_t done = 0; done < block.size(); done += step) {
      Bytes piece(std::min(step, block.size() - done));
      if (snapshot.memory->read(block.start + done, piece) != ReadStatus::ok) fail("its memory could not be read");
      out.write(piece);
    }
  }
}

}  // namespace inquest
