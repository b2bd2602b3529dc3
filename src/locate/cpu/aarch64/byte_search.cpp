#include <algorithm>
#include <bit>

#include "arch/decoders/aarch64_decoder.h"
#include "locate/cpu/aarch64/aarch64.h"
#include "locate/cpu/aarch64/addresses.h"
#include "locate/search/byte_matching.h"

namespace inquest::locate_aarch64 {
namespace {

using namespace aarch64;

constexpr Word all_bits = UINT32_MAX;

struct PastedWord {
  Word value = 0;
  Word known = 0;
  /// The known bits that no linker would change. Zero for a partly known word, whose opcode cannot be decoded.
  Word stable = 0;

  /// The quick test, which needs no more of the file than one word.
  bool may_match(Word word) const { return ((word ^ value) & stable) == 0 || may_be_relaxed(word, value); }

  bool matches(CodeImage& image, Address address, Word word) const {
    const Word differing = (word ^ value) & known;
    if (differing == 0) return true;
    if (!may_match(word)) return false;
    const Word moving = address_bits(image, address);
    return (differing & ~moving) == 0 ||
           (known == all_bits && may_be_relaxed(word, value) && (moving != 0 || word == nop));
  }
};

/// A snippet as words, if its first byte lies `lead` bytes into an instruction.
std::vector<PastedWord> words_of(const Snippet& snippet, std::size_t lead) {
  std::vector<PastedWord> words((lead + snippet.bytes.size() + instruction_size - 1) / instruction_size);
  for (std::size_t i = 0; i < snippet.bytes.size(); ++i) {
    PastedWord& word = words[(lead + i) / instruction_size];
    const std::size_t shift = (lead + i) % instruction_size * 8;
    word.value |= Word{snippet.bytes[i]} << shift;
    word.known |= snippet.known[i] ? Word{0xff} << shift : 0;
  }
  for (PastedWord& word : words) word.stable = word.known == all_bits ? ~possible_address_bits(word.value) : 0;
  return words;
}

/// Bare hex may start anywhere in an instruction.
std::vector<std::size_t> possible_leads(const Snippet& snippet) {
  if (snippet.architecture != nullptr) return {0};
  if (!snippet.instructions.empty()) return {};
  if (snippet.marked) return {-*snippet.marked % instruction_size};
  return {0, 1, 2, 3};
}

/// The words around the focus that are certain to lie within one routine. A call that never returns may end a routine.
Range core_of(const std::vector<PastedWord>& words, std::size_t focus) {
  const auto may_end = [&](std::size_t i) {
    const Word word = words[i].value;
    return is_return(word) || is_direct_jump(word) || is_indirect_jump(word) || is_direct_call(word) ||
           word >> 24 == 0xd4;
  };
  Range core{focus, focus + 1};
  while (core.start > 0 && !may_end(core.start - 1) && words[core.start - 1].value != nop) --core.start;
  while (core.end < words.size() && !may_end(core.end - 1)) ++core.end;
  return core;
}

/// Calls `visit` with the address of the first word, wherever the words in `part` pass the quick test.
template <typename Visit>
void for_each_candidate(const CodeImage& image, const std::vector<PastedWord>& words, Range part, const Visit& visit) {
  for (const CodeBlock& block : image.blocks) {
    for (std::size_t at = 0; at + part.size() * instruction_size <= block.bytes.size(); at += instruction_size) {
      std::size_t i = part.start;
      while (i < part.end && words[i].may_match(word_at(block.bytes, at + (i - part.start) * instruction_size))) ++i;
      if (i == part.end) visit(block, block.start + at - part.start * instruction_size);
    }
  }
}

int stable_bits(const std::vector<PastedWord>& words, Range part) {
  int count = 0;
  for (std::size_t i = part.start; i < part.end; ++i) count += std::popcount(words[i].stable);
  return count;
}

}  // namespace

void Aarch64::find_masked(const Snippet& snippet, bool clipped, CodeImage& image, Hits& hits) const {
  constexpr int min_clipped_bits = 64;
  for (const std::size_t lead : possible_leads(snippet)) {
    const std::vector<PastedWord> words = words_of(snippet, lead);
    const std::size_t focus = (lead + focus_of(snippet)) / instruction_size;
    const Range sure = clipped ? core_of(words, focus) : Range{0, words.size()};
    if (stable_bits(words, sure) == 0) continue;
    for_each_candidate(image, words, sure, [&](const CodeBlock& block, Address first) {
      Range part = sure;
      if (clipped) {
        const Address at = first + focus * instruction_size;
        const auto routine = image.routine_at(at);
        if (!routine) return;
        part = {saturating_sub(focus, (at - std::max(routine->start, block.start)) / instruction_size),
                std::min(words.size(), focus + (std::min(routine->end, block.end) - at) / instruction_size)};
        if (stable_bits(words, part) < min_clipped_bits) return;
      }
      for (std::size_t i = part.start; i < part.end; ++i) {
        const Address at = first + i * instruction_size;
        if (!words[i].matches(image, at, word_at(block.bytes, at - block.start))) return;
      }
      const Address start = first + lead;
      hits.add({&image,
                start,
                {part.start == 0 ? start : first + part.start * instruction_size,
                 std::min(start + snippet.bytes.size(), first + part.end * instruction_size)}});
    });
  }
}

/// At least half of the first words must be equal.
void Aarch64::find_nearest_miss(const Snippet& snippet, CodeImage& image, NearestMiss& best) const {
  constexpr std::size_t max_compared = 16, min_equal = 3;
  const std::vector<std::size_t> leads = possible_leads(snippet);
  if (leads.empty()) return;
  const std::vector<PastedWord> words = words_of(snippet, leads.front());
  const std::size_t count = std::min(words.size(), max_compared);
  std::size_t max_equal = std::max(min_equal, (count + 1) / 2) - 1;
  NearestMiss found;
  for (const CodeBlock& block : image.blocks) {
    for (std::size_t at = 0; at + words.size() * instruction_size <= block.bytes.size(); at += instruction_size) {
      std::size_t equal = 0;
      for (std::size_t i = 0; i < count; ++i) {
        const Word differing = word_at(block.bytes, at + i * instruction_size) ^ words[i].value;
        equal += words[i].stable != 0 && (differing & words[i].stable) == 0 ? 1 : 0;
      }
      if (equal <= max_equal) continue;
      max_equal = equal;
      const Address start = block.start + at + leads.front();
      found = {Hit{&image, start, {start, start + snippet.bytes.size()}},
               static_cast<double>(equal) / static_cast<double>(count)};
    }
  }
  if (found.hit && (!best.hit || found.share > best.share)) best = found;
}

std::vector<NarrowingStep> Aarch64::narrowing(const Snippet& snippet, MatchTier tier, const Hit& hit,
                                              CodeImage& image) const {
  constexpr std::size_t max_steps = 64;
  const std::size_t lead = hit.start % instruction_size;
  const std::vector<PastedWord> words = words_of(snippet, lead);
  const Address first = hit.start - lead;
  const std::size_t from = (hit.compared.start - first + instruction_size - 1) / instruction_size;
  const std::size_t to = std::min(from + max_steps, (hit.compared.end - first) / instruction_size);
  std::vector<NarrowingStep> steps;
  for (std::size_t i = from; i < to; ++i) {
    Word value = words[i].value;
    const std::string text =
        words[i].known != all_bits
            ? ""
            : disassemble(writable_bytes(value), snippet.address.value_or(hit.start) - lead + i * instruction_size);
    steps.push_back({text.empty() ? "(part of an instruction)" : text});
  }
  if (steps.empty()) return steps;
  for_each_candidate(image, words, {from, from + 1}, [&](const CodeBlock& block, Address start) {
    for (std::size_t i = from; i < to && block.contains(start + i * instruction_size); ++i) {
      const Address at = start + i * instruction_size;
      const Word word = word_at(block.bytes, at - block.start);
      if (tier == MatchTier::exact ? ((word ^ words[i].value) & words[i].known) != 0
                                   : !words[i].matches(image, at, word))
        break;
      ++steps[i - from].candidates;
    }
  });
  return steps;
}

}  // namespace inquest::locate_aarch64
