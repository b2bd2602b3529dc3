#include "dump/core/core_notes.h"

#include <elf.h>

#include "arch/architecture.h"
#include "base/hash.h"
#include "base/text.h"
#include "binary/elf/elf_notes.h"

namespace inquest {
namespace {

struct ThreadNotes {
  /// The last thread's elf_gregset_t. The "LINUX" notes that follow belong to that thread.
  Bytes general_registers;
  /// The kernel and gdb write the thread that took the signal first; qemu 10 does not.
  std::size_t signalled = 0;
};

/// Reads NT_PRSTATUS: struct elf_prstatus, in Linux's include/linux/elfcore.h.
void read_thread(ByteView note, ThreadNotes& threads, Process& process) {
  const std::uint64_t word = process.architecture->pointer_size;
  const std::uint64_t cursig_offset = 12, sighold_offset = 16 + word, registers_offset = 32 + 10 * word;
  ByteReader reader(note, "a thread's status note");
  Thread thread;
  const int signal = reader.seek(cursig_offset).read<std::int16_t>();
  thread.blocked_signals = reader.seek(sighold_offset).read_word(word);
  thread.id = thread.inner_id = reader.read<std::int32_t>();
  reader.seek(registers_offset);
  const ByteView general_registers = reader.take(reader.remaining());
  thread.registers = process.architecture->read_general_registers(general_registers);
  threads.general_registers.assign(general_registers.begin(), general_registers.end());
  if (!process.signal && (process.threads.empty() ? signal != 0 : is_core_signal(signal))) {
    process.signal = SignalInfo{.number = signal};
    threads.signalled = process.threads.size();
  }
  process.threads.push_back(std::move(thread));
}

/// Reads NT_PRPSINFO: struct elf_prpsinfo, in the same header.
void read_process_info(ByteView note, Process& process) {
  ByteReader reader(note, "the process information note");
  const std::size_t pid_offset = process.architecture->pointer_size == 8 ? 24 : 12, fname_offset = pid_offset + 16;
  process.pid = reader.seek(pid_offset).read<std::int32_t>();
  process.command = ByteReader(reader.seek(fname_offset).take(16), "the command").read_string();
  // pr_psargs has only the first 80 bytes, joined by spaces. The stack has the whole command line, if it was dumped.
  const std::string_view arguments =
      ByteReader(reader.take(std::min<std::size_t>(reader.remaining(), 80)), "").read_string();
  for (const std::string_view argument : split_words(arguments)) process.command_line.emplace_back(argument);
}

void read_signal(ByteView note, Process& process) {
  // gcore writes one for each thread.
  if (process.threads.size() > 1) return;
  const SignalInfo signal = parse_siginfo(note, process.architecture->pointer_size);
  if (signal.number != 0) process.signal = signal;
}

void read_vector_registers(ByteView note, Process& process) {
  const VectorRegisters& layout = process.architecture->vector_registers;
  const std::size_t size = vector_register_size * layout.count;
  if (note.size() < layout.offset_in_note + size) return;
  const ByteView registers = note.subspan(layout.offset_in_note, size);
  process.vector_registers.assign(registers.begin(), registers.end());
}

/// Reads NT_FILE, whose format is described at fill_files_note in Linux's fs/binfmt_elf.c.
void read_mapped_files(ByteView note, Process& process) {
  ByteReader reader(note, "the list of mapped files");
  const unsigned word = process.architecture->pointer_size;
  const std::uint64_t count = reader.read_word(word);
  const std::uint64_t page_size = reader.read_word(word);
  if (count > reader.remaining() / (3ULL * word)) fail("the list of mapped files is shorter than its count");
  ByteReader entries(reader.take(count * 3 * word), "the list of mapped files");
  for (std::uint64_t i = 0; i < count; ++i) {
    Mapping mapping;
    mapping.start = entries.read_word(word);
    mapping.end = entries.read_word(word);
    mapping.file_offset = entries.read_word(word) * page_size;
    mapping.path = without_deleted_mark(reader.read_string());
    if (mapping.size() > 0) process.mappings.push_back(std::move(mapping));
  }
}

void read_note(const ElfNote& note, ThreadNotes& threads, Process& process) {
  if (note.owner == "LINUX" && !process.threads.empty())
    process.architecture->read_register_note(note.type, note.content, threads.general_registers,
                                             process.threads.back().registers);
  if (note.owner != "CORE") return;
  if (note.type == NT_PRSTATUS) read_thread(note.content, threads, process);
  if (note.type == NT_FPREGSET && process.threads.size() == 1) read_vector_registers(note.content, process);
  if (note.type == NT_PRPSINFO) read_process_info(note.content, process);
  if (note.type == NT_SIGINFO) read_signal(note.content, process);
  if (note.type == NT_FILE) read_mapped_files(note.content, process);
  if (note.type == NT_AUXV) process.auxiliary = read_auxiliary_vector(note.content, process.architecture->pointer_size);
}

}  // namespace

std::map<std::uint64_t, std::uint64_t> read_auxiliary_vector(ByteView bytes, unsigned pointer_size) {
  constexpr std::size_t max_entries = 256;
  std::map<std::uint64_t, std::uint64_t> values;
  for (ByteReader reader(bytes, "the auxiliary vector"); reader.remaining() >= 2ULL * pointer_size;) {
    const std::uint64_t key = reader.read_word(pointer_size);
    if (key == AT_NULL || values.size() == max_entries) break;
    values[key] = reader.read_word(pointer_size);
  }
  return values;
}

std::string without_deleted_mark(std::string_view path) {
  constexpr std::string_view mark = " (deleted)";
  if (path.ends_with(mark)) path.remove_suffix(mark.size());
  return std::string(path);
}

std::string read_core_notes(ByteSource& core, Range place, Process& process) {
  // Each thread adds kilobytes, most of which are only hashed, so the notes pass through a small buffer.
  constexpr std::uint64_t usual_piece = 128 << 10;
  ThreadNotes threads;
  Bytes piece;
  const auto next_piece = [&] {
    for (std::uint64_t size = usual_piece;; size *= 2) {
      piece = read_up_to(core, place.start, std::min(size, place.size()));
      std::size_t taken = for_each_note(piece, 4, [&](const ElfNote& note) { read_note(note, threads, process); });
      if (taken == 0 && piece.size() == size) continue;
      if (taken == 0 && !piece.empty()) {
        process.warnings.emplace_back("the dump's notes are truncated, so threads or modules may be missing");
        taken = piece.size();
      }
      place.start += taken;
      return as_text(piece).substr(0, taken);
    }
  };
  std::string id = hash_pieces_in_hex(next_piece, 32);
  if (threads.signalled > 0) {
    std::swap(process.threads.front(), process.threads[threads.signalled]);
    process.vector_registers.clear();
  }
  return id;
}

}  // namespace inquest
