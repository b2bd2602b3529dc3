#pragma once

#include <functional>
#include <optional>
#include <string>

#include "diagnose/crash.h"

namespace inquest {

/// A way to make a bad value good by changing one bit, with what shows that the good value was meant.
struct Flip {
  /// Nothing if several bits would do.
  std::optional<int> bit;
  std::uint64_t corrected = 0;
  /// A clause for the evidence.
  std::string proof;
  Confidence confidence = Confidence::low;
};

/// The address that a corrected value leads to, if that is one at which the fault would not have happened.
using GoodAddress = std::function<std::optional<Address>(std::uint64_t corrected)>;

/// The instruction that last set a register still shows, from its other operands, what it gave.
std::optional<Flip> flip_by_definition(const Crash& crash, Register reg, const GoodAddress& is_good);

/// Another register, or a word near the stack pointer, has the corrected value.
std::optional<Flip> flip_by_a_copy(const Crash& crash, std::uint64_t value, const GoodAddress& is_good);

/// The bad address is so far from all memory that hardly any value there is one bit from a good address.
std::optional<Flip> flip_by_distance(const Crash& crash, std::uint64_t value, Address bad_address,
                                     const GoodAddress& is_good);

/// Flipping a low bit of an address just outside a mapping lands inside it, so an overrun must be ruled out first.
bool is_near_memory(const ProcessImage& image, Address address);

/// `what` is the bad value's name: "rbx", "the target".
Diagnosis describe_flip(const Flip& flip, std::string summary, std::string fault, std::string_view what);

}  // namespace inquest
