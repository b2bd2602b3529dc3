#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"

namespace inquest {

/// Linux's numbers, which the dump uses whatever this machine's headers say.
namespace signals {
constexpr int quit = 3, illegal = 4, trap = 5, abort = 6, bus = 7, arithmetic = 8, segv = 11, stop = 19;

constexpr int sent_by_kill = 0, sent_by_queue = -1, sent_by_tkill = -6, sent_by_kernel = 128;
constexpr int segv_unmapped = 1, segv_forbidden = 2, segv_wrong_tag_earlier = 8, segv_wrong_tag = 9,
              segv_shadow_stack = 10;
constexpr int illegal_opcode = 1, illegal_operand = 2, trap_breakpoint = 1;
constexpr int bus_misaligned = 1, bus_no_page = 2, bus_memory_error = 4, bus_memory_error_elsewhere = 5;
constexpr int integer_divide = 1, float_divide = 3;
}  // namespace signals

struct SignalInfo {
  int number = 0;
  std::optional<int> code;
  /// The fault address, if the kernel reported one.
  std::optional<Address> address;
  std::optional<std::int64_t> sender_pid;
  std::optional<std::int64_t> sender_uid;

  /// Sent by a process, rather than caused by an instruction.
  bool was_sent() const { return code && *code <= 0; }
  /// A machine check: the hardware found an uncorrectable memory error.
  bool is_memory_error() const {
    return number == signals::bus && (code == signals::bus_memory_error || code == signals::bus_memory_error_elsewhere);
  }
};

/// "SIGSEGV".
std::string signal_name(int number);
/// "SEGV_MAPERR"; empty where the code is not known.
std::string signal_code_name(const SignalInfo& signal);
/// Whether an instruction can cause this signal.
bool is_fault_signal(int number);
/// Whether the default action is to dump core.
bool is_core_signal(int number);

/// Reads a siginfo_t.
SignalInfo parse_siginfo(ByteView bytes, unsigned pointer_size);

}  // namespace inquest
