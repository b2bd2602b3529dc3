#include "locate/cpu/x86/text_pattern.h"

#include <algorithm>
#include <functional>
#include <map>

#include "arch/decoders/operand_text.h"
#include "base/scanner.h"
#include "locate/cpu/x86/mnemonics.h"

namespace inquest::locate_x86 {
namespace {

/// Segments and the instruction pointer are left out, as debuggers differ in when they print them.
bool is_compared(ZydisRegister reg) {
  const ZydisRegisterClass type = ZydisRegisterGetClass(reg);
  return type != ZYDIS_REGCLASS_INVALID && type != ZYDIS_REGCLASS_SEGMENT && type != ZYDIS_REGCLASS_IP &&
         type != ZYDIS_REGCLASS_X87 && type != ZYDIS_REGCLASS_MASK;
}

ZydisRegister register_named(std::string_view word) {
  static const auto registers = [] {
    std::map<std::string_view, ZydisRegister> all;
    for (int value = 1; value <= ZYDIS_REGISTER_MAX_VALUE; ++value) {
      all.emplace(ZydisRegisterGetString(static_cast<ZydisRegister>(value)), static_cast<ZydisRegister>(value));
    }
    return all;
  }();
  const auto found = registers.find(word);
  return found != registers.end() ? found->second : ZYDIS_REGISTER_NONE;
}

/// Reads only numbers marked as hexadecimal. A bare number may be a scale, and its base is unknown.
std::optional<std::uint64_t> marked_number(std::string_view word) {
  if (word.starts_with("0x")) return parse_hex(word.substr(2));
  return word.ends_with('h') && is_digit(word.front()) ? parse_hex(word.substr(0, word.size() - 1)) : std::nullopt;
}

}  // namespace

TextPattern::TextPattern(const PastedInstruction& instruction) : length_(instruction.length) {
  const std::string text = to_lower(instruction.text);
  Scanner scanner(std::string_view(text).substr(0, text.find_first_of("#;<")));
  std::string_view word = scanner.word();
  while (is_instruction_prefix(word) && scanner.skip_spaces()) word = scanner.word();
  mnemonics_ = mnemonics_named(word);
  read_operands(scanner.rest());
}

void TextPattern::read_operands(std::string_view text) {
  std::vector<std::string_view> operands = split_operands(text);
  if (contains(text, "%")) std::ranges::reverse(operands);
  for (const std::string_view operand : operands) {
    for (Scanner scanner(operand); !scanner.done();) {
      const bool negative = contains(scanner.take_while([](char c) { return !is_word_char(c); }), "-");
      const std::string_view word = scanner.take_while(is_word_char);
      if (const ZydisRegister reg = register_named(word); is_compared(reg)) registers_.push_back(reg);
      const auto number = word.empty() ? std::nullopt : marked_number(word);
      if (number && *number != 0) numbers_.push_back(negative ? -*number : *number);
    }
  }
}

bool TextPattern::may_match(const ZydisDecodedInstruction& outline) const {
  return (length_ == 0 || outline.length == length_) &&
         (!knows_mnemonic() || std::ranges::count(mnemonics_, outline.mnemonic) > 0);
}

bool TextPattern::has_registers(const ZydisInstruction& decoded) const {
  std::vector<ZydisRegister> found;
  for (std::size_t i = 0; i < decoded.info.operand_count_visible; ++i) {
    const ZydisDecodedOperand& operand = decoded.operands.at(i);
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) found.push_back(operand.reg.value);
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) found.insert(found.end(), {operand.mem.base, operand.mem.index});
  }
  std::erase_if(found, [](ZydisRegister reg) { return !is_compared(reg); });
  // Debuggers differ in which implied operands they print, and in the order of those that may be swapped.
  if (decoded.info.mnemonic == ZYDIS_MNEMONIC_NOP || decoded.info.meta.category == ZYDIS_CATEGORY_STRINGOP) return true;
  const bool any_order = decoded.info.mnemonic == ZYDIS_MNEMONIC_XCHG || decoded.info.mnemonic == ZYDIS_MNEMONIC_TEST;
  return any_order ? std::ranges::is_permutation(found, registers_) : found == registers_;
}

bool TextPattern::has_numbers(const CodeImage& image, Address address, const ZydisDecodedInstruction& decoded) const {
  const auto& raw = decoded.raw;
  if (raw.imm[0].is_relative != 0) return true;
  const auto is_in_instruction = [&](std::uint64_t number) {
    const auto equals = [&](std::uint64_t value, unsigned bits) {
      return bits > 0 && (value ^ number) << (64 - bits) == 0;
    };
    const bool is_implied_one = number == 1 && raw.imm[0].size == 0 && raw.disp.size == 0;
    return is_implied_one || equals(raw.disp.value, raw.disp.size) || equals(raw.imm[0].value.u, raw.imm[0].size) ||
           equals(raw.imm[1].value.u, raw.imm[1].size);
  };
  const auto moves = [&](const WideOperand& operand) { return holds_address(image, address, operand); };
  return std::ranges::count_if(numbers_, std::not_fn(is_in_instruction)) <=
         std::ranges::count_if(wide_operands(decoded), moves);
}

std::size_t TextPattern::match(const CodeImage& image, Address address) const {
  ZydisInstruction decoded;
  const bool matches = decoded.decode(image.architecture.pointer_size, image.code_at(address)) &&
                       may_match(decoded.info) && has_registers(decoded) && has_numbers(image, address, decoded.info);
  return matches ? decoded.info.length : 0;
}

}  // namespace inquest::locate_x86
