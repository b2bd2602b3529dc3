#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arch/instruction.h"
#include "diagnose/text/text_stack.h"

namespace inquest {

/// The faulting instruction, from the log's bytes or from the binary.
struct TextInstruction : Instruction {
  std::string text;
};

struct TextVerdict {
  std::string mechanism;
  Confidence confidence = Confidence::high;
  std::vector<std::string> evidence;
  /// The process ended itself, so the frames at the top only report the failure.
  bool is_deliberate = false;
  /// Set if the way that it died means that its stack cannot be trusted.
  std::string damage;
};

/// The mechanism that the text supports. Nothing if the log has only a stack, and that is not of a crash.
std::optional<TextVerdict> judge_text(const LoggedCrash& crash, const TextStack& stack,
                                      const std::optional<TextInstruction>& instruction, const RuntimeFrames& runtime);

}  // namespace inquest
