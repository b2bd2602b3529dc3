#pragma once

#include "arch/architecture.h"

namespace inquest::aarch64 {

/// DWARF's numbers ("DWARF for the Arm 64-bit Architecture") up to pc.
// clang-format off
enum : std::uint8_t {
  x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15,
  x16, x17, x18, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29, x30, sp, pc,
  pstate, tpidr,
  /// The bits of a code pointer that pointer authentication fills with a signature.
  pauth_cmask
};
// clang-format on

extern const Architecture& architecture;

}  // namespace inquest::aarch64
