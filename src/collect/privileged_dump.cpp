#include "collect/privileged_dump.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "app/cases/dump_formats.h"
#include "binary/elf/elf_headers.h"
#include "dump/core/core_notes.h"
#include "dump/core/elf_core.h"

namespace inquest {
namespace {

constexpr std::size_t max_notes = 1'000'000;
constexpr std::uint64_t max_note_size = 4096;
constexpr const char* cannot_tell = "the dump does not show whether the process was privileged";

using AuxiliaryVector = std::map<std::uint64_t, std::uint64_t>;

/// The real user and group ids at the time of the crash.
struct FinalIds {
  std::uint64_t user = 0;
  std::uint64_t group = 0;
  bool are_16_bit = false;

  /// An id that needs more than 16 bits is written as 65534 by the kernel, and is truncated by gcore.
  bool matches(std::uint64_t id, std::uint64_t at_start) const {
    constexpr std::uint64_t max_16_bit = 0xffff, overflow_id = 65534;
    return id == at_start ||
           (are_16_bit && at_start > max_16_bit && (id == overflow_id || id == (at_start & max_16_bit)));
  }
};

struct CoreCredentials {
  std::optional<AuxiliaryVector> auxiliary;
  std::optional<FinalIds> ids;
};

/// struct elf_prpsinfo (Linux, include/linux/elfcore.h): four chars, the word pr_flag, then pr_uid and pr_gid.
std::optional<FinalIds> parse_process_info(ByteView note, unsigned word_size) {
  const std::size_t id_size = word_size / 2;
  if (note.size() < 3ULL * word_size) return std::nullopt;
  ByteReader reader(note.subspan(2ULL * word_size), "the process information note");
  return FinalIds{reader.read_word(id_size), reader.read_word(id_size), id_size == 2};
}

/// Reads no further than it must. In the kernel's cores these notes come before any memory.
CoreCredentials read_credentials(ByteSource& core) {
  CoreCredentials found;
  const auto header = parse_elf_header(read_up_to(core, 0, sizeof(Elf64_Ehdr)));
  if (!header || header->e_phentsize != segment_header_size(*header)) return found;
  const unsigned word_size = header->e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
  const auto segments = parse_segment_headers(
      *header, read_up_to(core, header->e_phoff, std::uint64_t{header->e_phnum} * header->e_phentsize));
  const auto notes = std::ranges::find(segments, PT_NOTE, &Elf64_Phdr::p_type);
  if (notes == segments.end()) return found;

  const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
  const std::uint64_t end = saturating_add(notes->p_offset, notes->p_filesz);
  std::uint64_t at = notes->p_offset;
  for (std::size_t count = 0; count < max_notes && at < end && !(found.auxiliary && found.ids); ++count) {
    struct {
      Elf64_Nhdr header;
      std::array<char, 4> owner;
    } note{};
    if (core.read_at(at, writable_bytes(note)) != sizeof note) break;
    const std::uint64_t start = saturating_add(at, sizeof note.header + padded(note.header.n_namesz));
    at = saturating_add(start, padded(note.header.n_descsz));
    const bool is_wanted = note.header.n_type == NT_AUXV || note.header.n_type == NT_PRPSINFO;
    if (!is_wanted || std::string_view(note.owner.data(), note.owner.size()) != "CORE") continue;
    const Bytes content = read_up_to(core, start, std::min<std::uint64_t>(note.header.n_descsz, max_note_size));
    if (note.header.n_type == NT_AUXV) {
      found.auxiliary = read_auxiliary_vector(content, word_size);
    } else {
      found.ids = parse_process_info(content, word_size);
    }
  }
  return found;
}

/// The kernel records the ids at execve. It also sets AT_SECURE for file capabilities and security module transitions.
std::string privilege_at_start(const AuxiliaryVector& auxiliary) {
  for (const std::uint64_t key : {AT_UID, AT_EUID, AT_GID, AT_EGID, AT_SECURE}) {
    if (!auxiliary.contains(key)) return cannot_tell;
  }
  if (auxiliary.at(AT_UID) != auxiliary.at(AT_EUID)) return "the program was set-user-id";
  if (auxiliary.at(AT_GID) != auxiliary.at(AT_EGID)) return "the program was set-group-id";
  return auxiliary.at(AT_SECURE) != 0 ? "the program gained privileges when it started (AT_SECURE)" : "";
}

std::string privilege_of_core(ByteSource& core, DumpMode mode) {
  const CoreCredentials found = read_credentials(core);
  if (!found.auxiliary) return cannot_tell;
  if (std::string reason = privilege_at_start(*found.auxiliary); !reason.empty()) return reason;
  // A change of ids gives dump mode 2, unless the process then allows dumps again, as many daemons do.
  if (mode == DumpMode::ordinary) return {};
  if (!found.ids) return cannot_tell;
  const bool unchanged = found.ids->matches(found.ids->user, found.auxiliary->at(AT_UID)) &&
                         found.ids->matches(found.ids->group, found.auxiliary->at(AT_GID));
  return unchanged ? "" : "the process changed its user or group after it started";
}

/// An address outside every module may be any word from the stack. Returns whether the thread had such an address.
bool remove_unknown_addresses(ThreadStack& thread) {
  bool removed = false;
  for (Frame& frame : thread.frames) {
    if (!frame.module.empty()) continue;
    frame = {.function = frame.function.empty() ? "??" : frame.function, .trust = frame.trust};
    removed = true;
  }
  if (!thread.incomplete.empty()) thread.incomplete = "no further caller was found";
  return removed;
}

/// These are counts, flags and names from fixed lists.
constexpr auto public_measurements = std::to_array<std::string_view>(
    {"stack_alignment", "access", "fault_region", "pc_region", "pc_below_sp", "return_address_at_sp",
     "frame_pointer_valid", "handler", "dead_signal_frames", "exception_in_flight", "threads_in_handler",
     "thread_count", "frame_count", "cpu", "cpu_vendor", "cpu_family", "cpu_model", "cpu_stepping", "code_modified"});

}  // namespace

std::string privilege_of(const std::shared_ptr<ByteSource>& dump, DumpMode mode) {
  if (mode == DumpMode::privileged) return "the kernel marked the process as privileged (dump mode 2)";
  OpenInput input = input_over(dump, std::make_shared<WrapperFacts>());
  if (looks_like_core(input.stream->start())) return privilege_of_core(*dump, mode);
  const Process process = read_dump(std::move(input)).process;
  return process.system == System::gnu_linux ? privilege_at_start(process.auxiliary) : "";
}

/// This is an allow-list, so that a field which is added to Case later stays private.
Case without_private_data(Case crash, const std::string& reason) {
  Derived& all = crash.derived;
  Process& process = crash.observed.process;
  Case kept{.id = std::move(crash.id), .circumstances = std::move(crash.circumstances)};
  kept.observed.process.architecture = process.architecture;
  kept.observed.process.pid = process.pid;
  kept.observed.process.system = process.system;
  kept.observed.process.modules = std::move(process.modules);

  Derived& derived = kept.derived;
  derived.analyser_version = all.analyser_version;
  derived.program = all.program;
  derived.modules = std::move(all.modules);
  derived.signal = all.signal;
  derived.signal_code = all.signal_code;
  derived.sender_pid = all.sender_pid;
  derived.architecture = all.architecture;
  derived.mechanism = all.mechanism;
  derived.confidence = all.confidence;
  derived.summary = fmt::format("Memory, registers, messages and evidence were withheld, because {}.", reason);
  // A site outside every module is a raw address.
  if (!all.site_module.empty()) derived.site = all.site;
  derived.site_module = all.site_module;
  // An identity has only names and constants of the code.
  if (!derived.site.empty() || all.site.empty()) derived.identity = all.identity;
  derived.suspect_module = all.suspect_module;
  derived.threads = std::move(all.threads);
  bool had_unknown_addresses = false;
  for (ThreadStack& thread : derived.threads) had_unknown_addresses |= remove_unknown_addresses(thread);
  for (const auto& [name, value] : all.measurements) {
    if (std::ranges::count(public_measurements, name) > 0 || (name == "other_threads" && !had_unknown_addresses))
      derived.measurements[name] = value;
  }
  // The reader's warnings describe the file. The diagnosis's warnings can quote memory.
  derived.warnings = std::move(process.warnings);
  return kept;
}

}  // namespace inquest
