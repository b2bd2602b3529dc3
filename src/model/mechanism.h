#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace inquest {

/// Mechanisms are strings, because imported cases may bring their own. These are the ones that inquest gives.
namespace mechanisms {
constexpr std::string_view wild_jump = "wild-jump";
constexpr std::string_view null_call = "null-call";
constexpr std::string_view wild_call = "wild-call";
constexpr std::string_view return_address_overwritten = "return-address-overwritten";
constexpr std::string_view stack_pointer_skew = "stack-pointer-skew";
constexpr std::string_view context_clobbered = "context-clobbered";

constexpr std::string_view wild_pointer = "wild-pointer";
constexpr std::string_view null_dereference = "null-dereference";
constexpr std::string_view use_after_free = "use-after-free";
constexpr std::string_view bit_flip = "bit-flip";
constexpr std::string_view misaligned_access = "misaligned-access";
constexpr std::string_view stack_overflow = "stack-overflow";
constexpr std::string_view truncated_mapping = "truncated-mapping";

constexpr std::string_view abort = "abort";
constexpr std::string_view assertion = "assertion";
constexpr std::string_view uncaught_exception = "uncaught-exception";
constexpr std::string_view heap_corruption = "heap-corruption";
constexpr std::string_view stack_smash = "stack-smash";

constexpr std::string_view unknown = "unknown";
constexpr std::string_view division_by_zero = "division-by-zero";
constexpr std::string_view illegal_instruction = "illegal-instruction";
constexpr std::string_view external_signal = "external-signal";
constexpr std::string_view deadlock = "deadlock";
constexpr std::string_view out_of_memory = "out-of-memory";
constexpr std::string_view panic = "panic";
constexpr std::string_view code_unloaded = "code-unloaded";
constexpr std::string_view code_replaced = "code-replaced";
constexpr std::string_view buffer_overflow = "buffer-overflow";

/// The specific mechanisms. The four `wide` ones are the fallbacks for a crash that fits none of these.
inline constexpr std::array narrow = {null_call,
                                      wild_call,
                                      return_address_overwritten,
                                      stack_pointer_skew,
                                      context_clobbered,
                                      null_dereference,
                                      use_after_free,
                                      bit_flip,
                                      misaligned_access,
                                      stack_overflow,
                                      truncated_mapping,
                                      assertion,
                                      uncaught_exception,
                                      heap_corruption,
                                      stack_smash,
                                      division_by_zero,
                                      illegal_instruction,
                                      external_signal,
                                      deadlock,
                                      out_of_memory,
                                      panic,
                                      code_unloaded,
                                      code_replaced,
                                      buffer_overflow};
inline constexpr std::array wide = {wild_jump, wild_pointer, abort, unknown};
/// The mechanisms that faulty hardware is known to cause.
inline constexpr std::array physical = {stack_pointer_skew, bit_flip};
}  // namespace mechanisms

constexpr bool is_own_mechanism(std::string_view mechanism) {
  return std::ranges::count(mechanisms::narrow, mechanism) + std::ranges::count(mechanisms::wide, mechanism) > 0;
}

constexpr bool is_physical(std::string_view mechanism) {
  return std::ranges::count(mechanisms::physical, mechanism) > 0;
}

/// Whether the crash site is where the bug is. If not, the site is unrelated to the cause, or is unknown.
constexpr bool is_local(std::string_view mechanism) {
  return !is_physical(mechanism) && mechanism != mechanisms::context_clobbered && mechanism != mechanisms::wild_jump;
}

enum class Confidence : std::uint8_t { low, medium, high };

constexpr std::string_view confidence_name(Confidence confidence) {
  return confidence == Confidence::high ? "high" : confidence == Confidence::medium ? "medium" : "low";
}

}  // namespace inquest
