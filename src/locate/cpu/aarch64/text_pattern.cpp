#include "locate/cpu/aarch64/text_pattern.h"

#include <algorithm>

#include "arch/decoders/aarch64_decoder.h"
#include "base/text.h"
#include "locate/cpu/aarch64/addresses.h"

namespace inquest::locate_aarch64 {

using namespace aarch64;

TextPattern::TextPattern(const PastedInstruction& instruction) : text_(instruction.text) {
  for (const std::string& word : text_.words) {
    const auto number = word[0] == 'x' || word[0] == 'w' ? parse_integer(word.substr(1)) : std::nullopt;
    if (number && *number < 31 && !text_.mnemonic.starts_with("casp")) registers_ |= 1U << *number;
  }
}

TextPattern::Similarity TextPattern::compare(Word word) const {
  AssemblyText found(disassemble(writable_bytes(word), 0));
  if (found.mnemonic != text_.mnemonic) return Similarity::none;
  const auto same = [](std::uint64_t a, std::uint64_t b) {
    // A negative number for a 32-bit register may be printed as an unsigned one.
    return a == b || (static_cast<std::int32_t>(a) < 0 &&
                      static_cast<std::uint64_t>(static_cast<std::int32_t>(std::min(a, b))) == std::max(a, b));
  };
  if (relative_target(word, 0)) {
    // Debuggers write a target in many ways, and it comes last. Only tbz and tbnz have a number before it.
    const bool tests_bit = found.mnemonic.starts_with("tb");
    const std::uint64_t bit = (word >> 31) << 5 | (word >> 19 & 31);
    const bool same_bit = !tests_bit || bit == 0 || (!text_.numbers.empty() && text_.numbers.front() == bit);
    const bool same_words = found.words.size() <= text_.words.size() &&
                            std::equal(found.words.begin(), found.words.end(), text_.words.begin());
    return same_bit && same_words ? Similarity::whole : Similarity::none;
  }
  if (found.words != text_.words) return Similarity::none;
  return std::ranges::equal(found.numbers, text_.numbers, same) ? Similarity::whole : Similarity::except_numbers;
}

std::size_t TextPattern::match(CodeImage& image, Address address) const {
  const ByteView code = image.code_at(address);
  const Word word = word_at(code, 0);
  // A register's number is always in one of four fields: Rd, Rn, Ra or Rm.
  const std::uint32_t fields =
      1U << (word & 31) | 1U << (word >> 5 & 31) | 1U << (word >> 10 & 31) | 1U << (word >> 16 & 31);
  if (code.size() < instruction_size || (registers_ & ~fields) != 0) return 0;
  const Word key = is_direct_call(word) || is_direct_jump(word) ? word & ~possible_address_bits(word) : word;
  const auto [entry, is_new] = compared_.try_emplace(key);
  if (is_new) entry->second = compare(key);
  const bool matches = entry->second == Similarity::whole ||
                       (entry->second == Similarity::except_numbers && address_bits(image, address) != 0);
  return matches ? instruction_size : 0;
}

}  // namespace inquest::locate_aarch64
