#include "dump/core/core_notes.h"

#include <elf.h>

#include "base/hash.h"
#include "binary/elf/elf_notes.h"

namespace inquest {
namespace {

constexpr std::uint32_t pointer_authentication_masks = 0x406;

/// gs_base holds the selector until the note with the thread's descriptors is read.
Registers read_i386_registers(ByteReader& reader) {
  using namespace x86_32;
  constexpr Register skip = no_register;
  constexpr std::array<Register, 16> order = {ebx,  ecx,  edx,     esi,      edi, ebp,  eax,    skip,
                                              skip, skip, gs_base, orig_eax, eip, skip, eflags, esp};
  Registers registers;
  for (const Register reg : order) registers.set(reg, reader.read<std::uint32_t>());
  return registers;
}

Registers read_registers(const Architecture& architecture, ByteReader& reader) {
  if (architecture.cpu == Cpu::x86_64) return read_general_registers(reader.take(reader.remaining()));
  if (architecture.cpu == Cpu::x86_32) return read_i386_registers(reader);
  Registers registers;
  for (Register reg = 0; reg <= aarch64::pstate; ++reg) registers.set(reg, reader.read<std::uint64_t>());
  return registers;
}

void read_thread(ByteView note, Process& process) {
  ByteReader reader(note, "a thread's status note");
  const std::uint64_t word = process.architecture->pointer_size;
  Thread thread;
  const int signal = reader.seek(12).read<std::int16_t>();
  thread.blocked_signals = reader.seek(16 + word).read_word(word);
  thread.id = thread.inner_id = reader.read<std::int32_t>();
  thread.registers = read_registers(*process.architecture, reader.seek(32 + 10 * word));
  if (process.threads.empty() && signal != 0 && !process.signal) process.signal = SignalInfo{.number = signal};
  process.threads.push_back(std::move(thread));
}

/// These notes follow the status of the thread that they belong to.
void read_further_registers(const ElfNote& note, std::uint64_t gs_selector, Process& process) {
  ByteReader reader(note.content, "a thread's registers");
  Registers& registers = process.threads.back().registers;
  if (process.architecture->cpu == Cpu::aarch64) {
    if (note.type == NT_ARM_TLS) registers.set(aarch64::tpidr, reader.read<std::uint64_t>());
    if (note.type == pointer_authentication_masks)
      registers.set(aarch64::pauth_cmask, reader.seek(8).read<std::uint64_t>());
  } else if (process.architecture->cpu == Cpu::x86_32 && note.type == NT_386_TLS) {
    struct Descriptor {
      std::uint32_t entry, base, limit, flags;
    };
    while (reader.remaining() >= sizeof(Descriptor)) {
      const auto descriptor = reader.read<Descriptor>();
      if (descriptor.entry == (gs_selector & 0xffff) >> 3) registers.set(x86_32::gs_base, descriptor.base);
    }
  }
}

void read_process_info(ByteView note, Process& process) {
  ByteReader reader(note, "the process information note");
  const std::size_t ids = process.architecture->pointer_size == 8 ? 24 : 12;
  process.pid = reader.seek(ids).read<std::int32_t>();
  // The arguments follow, and are left out because they can hold secrets.
  process.command = ByteReader(reader.seek(ids + 16).take(16), "the command").read_string();
}

void read_signal(ByteView note, Process& process) {
  // gcore writes one for each thread.
  if (process.threads.size() > 1) return;
  const SignalInfo signal = parse_siginfo(note, process.architecture->pointer_size);
  if (signal.number != 0) process.signal = signal;
}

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

void read_note(const ElfNote& note, std::uint64_t& gs_selector, Process& process) {
  if (note.owner == "LINUX" && !process.threads.empty()) read_further_registers(note, gs_selector, process);
  if (note.owner != "CORE") return;
  if (note.type == NT_PRSTATUS) {
    read_thread(note.content, process);
    if (process.architecture->cpu == Cpu::x86_32) {
      gs_selector = process.threads.back().registers.or_zero(x86_32::gs_base);
      process.threads.back().registers.set(x86_32::gs_base, std::nullopt);
    }
  }
  if (note.type == NT_PRPSINFO) read_process_info(note.content, process);
  if (note.type == NT_SIGINFO) read_signal(note.content, process);
  if (note.type == NT_FILE) read_mapped_files(note.content, process);
  if (note.type == NT_AUXV) process.auxiliary = read_auxiliary_vector(note.content, process.architecture->pointer_size);
}

}  // namespace

Registers read_general_registers(ByteView bytes) {
  using namespace x86_64;
  constexpr Register skip = no_register;
  constexpr std::array<Register, 23> order = {r15, r14,  r13,    r12, rbp,  rbx,     r11,    r10,
                                              r9,  r8,   rax,    rcx, rdx,  rsi,     rdi,    orig_rax,
                                              rip, skip, eflags, rsp, skip, fs_base, gs_base};
  ByteReader reader(bytes, "a thread's registers");
  Registers registers;
  for (const Register reg : order) registers.set(reg, reader.read<std::uint64_t>());
  return registers;
}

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
  std::uint64_t gs_selector = 0;
  Bytes piece;
  const auto next_piece = [&] {
    for (std::uint64_t size = usual_piece;; size *= 2) {
      piece = read_up_to(core, place.start, std::min(size, place.size()));
      std::size_t taken = for_each_note(piece, 4, [&](const ElfNote& note) { read_note(note, gs_selector, process); });
      if (taken == 0 && piece.size() == size) continue;
      if (taken == 0 && !piece.empty()) {
        process.warnings.emplace_back("the dump's notes are cut short, so threads or modules may be missing");
        taken = piece.size();
      }
      place.start += taken;
      return as_text(piece).substr(0, taken);
    }
  };
  return hash_pieces_in_hex(next_piece, 32);
}

}  // namespace inquest
