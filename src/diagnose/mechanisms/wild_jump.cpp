// Compares the explanations of a jump to something that is not code, and says `wild-jump` if none is best.

#include "base/text.h"
#include "diagnose/jumps/explanation.h"
#include "diagnose/regions.h"
#include "diagnose/rules.h"

namespace inquest {
namespace {

/// The explanations that share the best support.
std::vector<Explanation> best_explanations(const Crash& crash, const BadJump& jump) {
  std::vector<Explanation> best;
  for (const auto explain :
       {explain_as_clobbered_context, explain_as_call, explain_as_skew, explain_as_overwritten_return}) {
    auto explanation = explain(crash, jump);
    if (explanation && !crash.may_be(explanation->diagnosis.mechanism)) continue;
    if (!explanation || (!best.empty() && explanation->support < best.front().support)) continue;
    if (!best.empty() && explanation->support > best.front().support) best.clear();
    best.push_back(std::move(*explanation));
    if (best.front().support == Support::proven) break;
  }
  return best;
}

}  // namespace

std::optional<Diagnosis> rules::wild_jump(const Crash& crash) {
  if (!crash.jump) return std::nullopt;
  const BadJump& jump = *crash.jump;
  std::vector<Explanation> best = best_explanations(crash, jump);
  if (best.size() == 1) {
    if (best.front().support < Support::consistent) best.front().diagnosis.confidence = Confidence::medium;
    return std::move(best.front().diagnosis);
  }
  Diagnosis diagnosis{.mechanism = mechanisms::wild_jump,
                      .confidence = Confidence::low,
                      .summary = fmt::format("The thread jumped to {}, which is {}; the dump does not show how.",
                                             hex(jump.target), describe_address(crash.image, jump.target))};
  for (const Explanation& rival : best) {
    diagnosis.evidence.push_back(fmt::format("It fits {}: {}", rival.diagnosis.mechanism, rival.diagnosis.summary));
  }
  if (best.empty()) {
    diagnosis.evidence.emplace_back(
        "No call, return or context switch in the available code fits the registers and the stack.");
  }
  return diagnosis;
}

}  // namespace inquest
