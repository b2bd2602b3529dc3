#pragma once

#include <optional>

#include "diagnose/crash.h"
#include "diagnose/jumps/exits.h"

namespace inquest {

/// Different causes of a wild jump can leave similar states, so each explanation says how well the dump supports it.
enum class Support : std::uint8_t {
  /// Nothing in the dump contradicts it.
  possible,
  /// One piece of evidence supports it.
  plausible,
  /// The stack and the code both fit it exactly.
  consistent,
  /// The responsible instruction was found.
  shown,
  /// The dump holds state that only this mechanism leaves.
  proven,
};

struct Explanation {
  Support support;
  Diagnosis diagnosis;
};

std::optional<Explanation> explain_as_clobbered_context(const Crash& crash, const BadJump& jump);
std::optional<Explanation> explain_as_call(const Crash& crash, const BadJump& jump);
std::optional<Explanation> explain_as_skew(const Crash& crash, const BadJump& jump);
std::optional<Explanation> explain_as_overwritten_return(const Crash& crash, const BadJump& jump);

/// Whether the jump can have been a `ret`.
bool may_be_return(const Crash& crash, const BadJump& jump);

/// The stack pointer that a return would have left.
Address sp_after_return(const Crash& crash, const BadJump& jump);

/// Whether CFI unwinds the stack from `frame`, and the next frame's call really leads to `frame`'s function.
bool unwinds_consistently(ProcessImage& image, const RawFrame& frame);

/// The faulting frame; then the function that made the jump, if it is known and is not that frame; then its callers.
RawStack rebuild_stack(const Crash& crash, const std::optional<RawFrame>& jumper,
                       const std::optional<RawFrame>& caller);

/// A frame for a function that left by one of `exits`.
RawFrame frame_at_exit(const Architecture& architecture, const std::vector<FunctionExit>& exits);

/// A stale return address: one that a completed call left below the stack pointer.
struct StaleReturn {
  Address slot = 0;
  Instruction call;
};

/// The stale return addresses of calls made by a function whose frame ended at `frame_end`, nearest first.
std::vector<StaleReturn> stale_returns_below(ProcessImage& image, Address frame_end);

}  // namespace inquest
