#pragma once

#include <vector>

#include "locate/cpu/x86/decoding.h"

namespace inquest::locate_x86 {

/// One way of dividing a snippet's bytes into instructions.
struct Decoding {
  std::vector<std::size_t> starts;
  /// For each byte: it is known, and no linker would change it.
  std::vector<bool> stable;
  /// The part around the focus that is certain to lie within one routine.
  Range core;
};

/// Pasted instructions have one decoding. A hex dump may start inside an instruction, so it has several, likeliest
/// first. `in_object` also allows for the opcodes that a linker rewrites.
std::vector<Decoding> possible_decodings(const Snippet& snippet, unsigned pointer_size, bool in_object);

}  // namespace inquest::locate_x86
