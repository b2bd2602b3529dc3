#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"
#include "model/registers.h"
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
  /// Of a live thread, the kernel's letter: R, S, D or T. Else 0.
  char state = 0;
};

/// The first three are ELF's PF_X, PF_W and PF_R.
enum Permission : std::uint8_t { may_execute = 1, may_write = 2, may_read = 4, permissions_unknown = 8 };

struct Mapping : Range {
  unsigned permissions = permissions_unknown;
  /// Empty for anonymous memory.
  std::string path;
  std::uint64_t file_offset = 0;

  bool allows(Permission permission) const { return (permissions & permission) != 0; }
};

enum class System : std::uint8_t { gnu_linux, windows, macos };

/// A loaded program or library. Its range starts at its file header.
struct Module : Range {
  std::string path;
  std::string build_id;
  /// From the ELF package metadata note (.note.package).
  std::string package_version;
  /// A live process still maps the very file at `path`.
  bool is_file_unchanged = false;
  bool is_program = false;
  /// The vDSO has no file: its image is in the process's memory.
  bool in_memory = false;
  /// A minidump's key to the module's PDB or Breakpad symbols, in capitals; and the PDB's name.
  std::string debug_id;
  std::string debug_file;
  /// On Windows, the file's time stamp and size, as symbol servers spell them.
  std::string code_id;
};

/// A Windows or macOS exception, as the system reported it.
struct SystemException {
  /// "EXCEPTION_ACCESS_VIOLATION" and "WRITE"; "EXC_BAD_ACCESS" and "KERN_INVALID_ADDRESS".
  std::string name;
  std::string detail;
  std::uint32_t code = 0;
  std::vector<std::uint64_t> parameters;
  /// The text of a failed assertion.
  std::string message;
};

/// Entries of the auxiliary vector.
namespace auxv {
constexpr std::uint64_t program_headers = 3, entry = 9, random_bytes = 25, started_file = 31, vdso = 33,
                        min_signal_stack = 51;
}

/// Everything that a dump records about a process, except the content of its memory.
struct Process {
  const Architecture* architecture = nullptr;
  ThreadId pid = 0;
  /// The kernel's name for the process (comm), truncated to 15 characters.
  std::string command;
  /// The name of the file that was given to execve, which may be a link or a script.
  std::string started_as;
  /// Empty if it is not known. It can hold secrets.
  std::vector<std::string> command_line;
  bool is_from_minidump = false;
  /// The signal that ended the process, which a handler may have re-raised. The first thread received it.
  std::optional<SignalInfo> signal;
  System system = System::gnu_linux;
  /// Set for Windows and macOS. `signal` is then the closest Linux signal, if there is one.
  std::optional<SystemException> exception;
  std::vector<Thread> threads;
  /// The first thread's floating-point and vector registers, 16 bytes each; empty if the dump lacks them.
  Bytes vector_registers;
  /// Both are sorted by address.
  std::vector<Mapping> mappings;
  std::vector<Module> modules;
  /// False where the dump lists only modules and stacks, so that any other address may or may not be mapped.
  bool mappings_are_complete = true;
  /// Where a truncated dump ends in the middle of a mapping, the first address that it lacks; else 0.
  Address truncated_at = 0;
  std::map<std::uint64_t, std::uint64_t> auxiliary;
  /// What was wrong with the dump.
  std::vector<std::string> warnings;
  /// Labels and a time that the dump itself records. A Case moves them to its Circumstances.
  std::map<std::string, std::string> labels;
  std::optional<Time> time;

  std::optional<std::uint64_t> auxiliary_value(std::uint64_t key) const {
    const auto found = auxiliary.find(key);
    return found == auxiliary.end() ? std::nullopt : std::optional(found->second);
  }
};

}  // namespace inquest
