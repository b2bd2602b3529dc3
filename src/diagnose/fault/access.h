#pragma once

#include <optional>

#include "diagnose/fault/fault.h"

namespace inquest {

/// A read or write of memory that faulted.
struct BadAccess {
  Address address = 0;
  /// Absent where the code is not available.
  std::optional<Operand> operand;
  /// The kernel gave no address, so it was computed from the operand.
  bool computed = false;
};

/// A transfer of control to something that is not code.
struct BadJump {
  Address target = 0;
  /// The jump instruction, if the CPU faulted there, as it does for a non-canonical address or a bad signature.
  /// Otherwise only the target is known.
  std::optional<Instruction> refused_at;
  /// The word that a `ret` would have taken the target from. With a link register, the last word of the frame.
  Address return_slot = 0;
};

std::optional<BadJump> find_bad_jump(ProcessImage& image, const Fault& fault,
                                     const std::optional<Instruction>& instruction);
std::optional<BadAccess> find_bad_access(ProcessImage& image, const Fault& fault,
                                         const std::optional<Instruction>& instruction);

}  // namespace inquest
