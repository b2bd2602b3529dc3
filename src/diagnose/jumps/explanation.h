#pragma once

#include <optional>

#include "diagnose/crash.h"
#include "diagnose/jumps/exits.h"

namespace inquest {

/// Wild jumps leave states that overlap, so each rule says how well the dump supports its account.
enum class Support : std::uint8_t {
  /// Nothing speaks against it.
  possible,
  /// One sign speaks for it.
  plausible,
  /// The stack and the code both fit it exactly.
  consistent,
  /// The instruction that did it was found.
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

/// Whether the stack unwinds soundly from `frame`, and its caller did call the function that it is in.
bool resumes_soundly(ProcessImage& image, const RawFrame& frame);

/// The faulting frame; then the function that made the jump, if it is known and is not that frame; then its callers.
RawStack rebuild_stack(const Crash& crash, const std::optional<RawFrame>& jumper,
                       const std::optional<RawFrame>& caller);

/// A frame for a function that left by one of `exits`.
RawFrame frame_at_exit(const Architecture& architecture, const std::vector<Exit>& exits);

/// A return address that a finished call left under the stack pointer.
struct Leftover {
  Address slot = 0;
  Instruction call;
};

/// Those that belong to a function whose frame ended at `frame_end`, nearest first.
std::vector<Leftover> leftovers_under(ProcessImage& image, Address frame_end);

}  // namespace inquest
