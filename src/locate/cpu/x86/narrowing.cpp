#include <algorithm>
#include <functional>

#include "locate/cpu/x86/decoding.h"
#include "locate/cpu/x86/x86.h"
#include "locate/search/byte_matching.h"

namespace inquest::locate_x86 {
namespace {

/// One of the snippet's instructions.
struct Step : Range {
  /// The bytes that must be equal; the others must be equal or be addresses.
  std::vector<bool> fixed;
  std::vector<WideOperand> operands;
};

bool matches_step(const Snippet& snippet, const Step& step, const CodeImage& image, const CodeBlock& block,
                  Address at) {
  if (!block.contains(at) || !block.contains(at + step.size() - 1)) return false;
  for (std::size_t i = 0; i < step.size(); ++i) {
    if (block.bytes[at + i - block.start] == snippet.bytes[step.start + i] || !snippet.known[step.start + i]) continue;
    const auto is_address = [&](const WideOperand& operand) {
      return i - operand.offset < operand.size && holds_address(image, at, operand);
    };
    if (step.fixed[i] || !(image.is_placeholder(at + i) || std::ranges::any_of(step.operands, is_address)))
      return false;
  }
  return true;
}

std::vector<Step> steps_of(const Snippet& snippet, MatchTier tier, const Hit& hit) {
  constexpr std::size_t max_steps = 64;
  std::vector<Step> steps;
  for (const Address start : hit.image->instruction_set.instruction_starts(*hit.image, hit.compared)) {
    const auto decoded = decode_outline(hit.image->architecture.pointer_size, hit.image->code_at(start));
    if (start < hit.compared.start || !decoded || steps.size() == max_steps) continue;
    Step step{{start - hit.start, std::min(start + decoded->length, hit.compared.end) - hit.start}};
    const auto pasted =
        decode_outline(hit.image->architecture.pointer_size, ByteView(snippet.bytes).subspan(step.start));
    if (tier != MatchTier::exact) step.operands = wide_operands(pasted.value_or(*decoded));
    if (pasted) std::erase_if(step.operands, [](const WideOperand& operand) { return operand.is_small_constant; });
    for (std::size_t i = 0; i < step.size(); ++i) {
      const auto covers = [&](const WideOperand& operand) { return i - operand.offset < operand.size; };
      const bool may_move = tier != MatchTier::exact && hit.image->is_placeholder(start + i);
      step.fixed.push_back(snippet.known[step.start + i] && !may_move && std::ranges::none_of(step.operands, covers));
    }
    steps.push_back(std::move(step));
  }
  return steps;
}

}  // namespace

std::vector<NarrowingStep> X86::narrowing(const Snippet& snippet, MatchTier tier, const Hit& hit,
                                          CodeImage& image) const {
  std::vector<Step> steps = steps_of(snippet, tier, hit);
  const auto has_fixed = [](const Step& step) { return std::ranges::count(step.fixed, true) > 0; };
  steps.erase(steps.begin(), std::ranges::find_if(steps, has_fixed));
  std::vector<NarrowingStep> counts;
  if (steps.empty()) return counts;
  for (const Step& step : steps) {
    ZydisInstruction decoded;
    // Where the paste has "??", only the match shows what the instruction is.
    const bool all_known =
        std::all_of(snippet.known.begin() + step.start, snippet.known.begin() + step.end, std::identity());
    const bool whole = decoded.decode(hit.image->architecture.pointer_size,
                                      all_known ? ByteView(snippet.bytes).subspan(step.start)
                                                : hit.image->code_at(hit.start + step.start).first(step.size()));
    counts.push_back({whole ? decoded.text(snippet.address.value_or(0) + step.start) : "(part of an instruction)"});
  }
  const Step& first = steps.front();
  const Range anchor = longest_run(first.fixed, {0, first.size()});
  const ByteView needle = ByteView(snippet.bytes).subspan(first.start + anchor.start, anchor.size());
  for_each_occurrence(image, needle, [&](const CodeBlock& block, Address at) {
    const Address start = at - anchor.start - first.start;
    for (std::size_t i = 0; i < steps.size() && matches_step(snippet, steps[i], image, block, start + steps[i].start);
         ++i) {
      ++counts[i].candidates;
    }
    return true;
  });
  return counts;
}

}  // namespace inquest::locate_x86
