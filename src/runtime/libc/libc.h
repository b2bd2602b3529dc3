#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "arch/instruction.h"
#include "arch/system_call.h"
#include "model/folded.h"

namespace inquest {

struct CpuModel {
  std::string_view vendor;
  std::int64_t family = 0;
  std::int64_t model = 0;
  std::int64_t stepping = 0;
};

/// What the private state of one process's C library says. Every answer is empty unless an implementation knows better.
class Libc {
 public:
  virtual ~Libc() = default;

  /// What assert(), malloc or the stack protector printed before it aborted.
  virtual std::string abort_message() { return {}; }

  /// What was last printed to stderr, as far as its buffer or the unused part of `stack` still shows. It may be old.
  virtual std::vector<std::string> error_output(Range /*stack*/) { return {}; }

  /// The lock or the thread that a futex call waits for, and its owner. The caller fills in the waiter and the names.
  virtual std::optional<Wait> identify_wait(const FutexCall& /*call*/) { return std::nullopt; }

  /// What __tls_get_addr would return in a thread, if that module's block of thread-local storage has been allocated.
  virtual std::optional<Address> thread_local_address(Address /*thread_pointer*/, std::uint64_t /*module_id*/,
                                                      std::uint64_t /*offset*/) {
    return std::nullopt;
  }

  /// Whether a memory operand is the stack protector's reference copy of the canary.
  virtual bool is_stack_guard(const Operand& /*operand*/) const { return false; }

  /// The number of the CPU that the thread with these registers last ran on.
  virtual std::optional<std::int64_t> last_cpu(const Registers& /*registers*/) { return std::nullopt; }

  /// The CPU model that the C library detected at start-up.
  virtual std::optional<CpuModel> cpu_model() { return std::nullopt; }
};

}  // namespace inquest
