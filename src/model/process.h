#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "model/architecture.h"
#include "model/signal.h"

namespace inquest {

using ThreadId = std::int64_t;

struct Thread {
  ThreadId id = 0;
  /// The id inside the process's own pid namespace, which is what its mutexes record.
  ThreadId inner_id = 0;
  std::string name;
  Registers registers;
  /// Bit n - 1 stands for signal n.
  std::uint64_t blocked_signals = 0;
};

/// The bits are ELF's.
enum Permission : std::uint8_t { may_execute = 1, may_write = 2, may_read = 4, permissions_unknown = 8 };

struct Mapping : Range {
  unsigned permissions = permissions_unknown;
  /// Empty for anonymous memory.
  std::string path;
  std::uint64_t file_offset = 0;

  bool allows(Permission permission) const { return (permissions & permission) != 0; }
};

/// A loaded program or library. Its range starts at its ELF header.
struct Module : Range {
  std::string path;
  std::string build_id;
  /// From its package note.
  std::string package_version;
  bool is_program = false;
  /// The vDSO has no file: its image is in the process's memory.
  bool in_memory = false;
};

/// Entries of the auxiliary vector.
namespace auxv {
constexpr std::uint64_t program_headers = 3, entry = 9, random_bytes = 25, vdso = 33, min_signal_stack = 51;
}

/// All that a dump says of a process, except for the content of its memory.
struct Process {
  const Architecture* architecture = nullptr;
  ThreadId pid = 0;
  /// The kernel's name for it, cut to 15 characters.
  std::string command;
  /// The signal that ended it, which may be a handler's re-raise. It went to the first thread.
  std::optional<SignalInfo> signal;
  std::vector<Thread> threads;
  /// Both are sorted by address.
  std::vector<Mapping> mappings;
  std::vector<Module> modules;
  std::map<std::uint64_t, std::uint64_t> auxiliary;
  /// What was wrong with the dump.
  std::vector<std::string> warnings;

  std::optional<std::uint64_t> auxiliary_value(std::uint64_t key) const {
    const auto found = auxiliary.find(key);
    return found == auxiliary.end() ? std::nullopt : std::optional(found->second);
  }
};

}  // namespace inquest
