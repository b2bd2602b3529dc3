#include "locate/cpu/x86/text_pattern.h"

#include <algorithm>
#include <functional>

#include "arch/decoders/operand_text.h"
#include "arch/instruction.h"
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

/// Reads only numbers marked as hexadecimal. A bare number may be a scale, and its base is unknown.
std::optional<std::uint64_t> marked_number(std::string_view word) {
  if (word.starts_with("0x")) return parse_hex(word.substr(2));
  return word.ends_with('h') && is_digit(word.front()) ? parse_hex(word.substr(0, word.size() - 1)) : std::nullopt;
}

}  // namespace

TextPattern::TextPattern(const PastedInstruction& instruction)
    : lengths_{1, (instruction.length != 0 ? instruction.length : max_instruction_length) + 1} {
  if (!instruction.may_hide_code) lengths_.start = instruction.length;
  const std::string text = to_lower(instruction.text);
  Scanner scanner(std::string_view(text).substr(0, text.find_first_of("#;<")));
  std::string_view word = scanner.word();
  while (is_instruction_prefix(word) && scanner.skip_spaces()) word = scanner.word();
  mnemonics_ = mnemonics_named(word);
  read_operands(scanner.rest());

  constexpr std::uint8_t call_opcode = 0xe8;
  constexpr std::size_t direct_call_length = 5;
  constexpr std::int64_t lowest_address = 0x10000;
  if (word.starts_with("call") && lengths_.start == direct_call_length && registers_.empty())
    required_bytes_ = {call_opcode};
  // A branch holds a distance, and AVX-512 scales its displacements.
  const bool shows_its_bytes = knows_mnemonic() && !contains("jvx", word.substr(0, 1)) && !word.starts_with("call") &&
                               !word.starts_with("loop") && !word.starts_with("int") && !contains(text, "ip") &&
                               !contains(text, "s:");
  for (const std::uint64_t number : numbers_) {
    const auto value = static_cast<std::int64_t>(number);
    if (shows_its_bytes && value != 1 && value > -lowest_address && value < lowest_address)
      required_bytes_.push_back(static_cast<std::uint8_t>(number));
  }
}

void TextPattern::read_operands(std::string_view text) {
  std::vector<std::string_view> operands = split_operands(text);
  if (contains(text, "%")) std::ranges::reverse(operands);
  for (const std::string_view operand : operands) {
    for (Scanner scanner(operand); !scanner.done();) {
      const std::string_view gap = scanner.take_while([](char c) { return !is_word_char(c); });
      const bool negative = contains(gap, "-");
      const std::string_view word = scanner.take_while(is_word_char);
      if (const ZydisRegister reg = register_named(word); is_compared(reg)) registers_.push_back(reg);
      // In AT&T syntax a bare immediate or displacement is decimal.
      const bool is_decimal =
          contains(text, "%") && !contains(gap, "+") && (contains(gap, "$") || scanner.peek() == '(');
      auto number = word.empty() ? std::nullopt : marked_number(word);
      if (!number && is_decimal) number = parse_integer(word);
      if (number && *number != 0) numbers_.push_back(negative ? -*number : *number);
    }
  }
}

bool TextPattern::may_match(const ZydisDecodedInstruction& outline) const {
  return lengths_.contains(outline.length) &&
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

bool TextPattern::has_numbers(const CodeImage& image, Address address, const ZydisInstruction& decoded) const {
  const auto& raw = decoded.info.raw;
  // AVX-512 multiplies an 8-bit displacement by the size of the access, and debuggers print the product.
  std::uint64_t displacement = raw.disp.value;
  for (std::size_t i = 0; i < decoded.info.operand_count_visible; ++i) {
    if (decoded.operands.at(i).type == ZYDIS_OPERAND_TYPE_MEMORY && raw.disp.size == 8)
      displacement = decoded.operands.at(i).mem.disp.value;
  }
  const unsigned displacement_size =
      raw.disp.size == 8 && decoded.info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX ? 32 : raw.disp.size;
  if (raw.imm[0].is_relative != 0) return true;
  const auto is_in_instruction = [&](std::uint64_t number) {
    const auto equals = [&](std::uint64_t value, unsigned bits) {
      return bits > 0 && (value ^ number) << (64 - bits) == 0;
    };
    const bool is_implied_one = number == 1 && raw.imm[0].size == 0 && raw.disp.size == 0;
    return is_implied_one || equals(displacement, displacement_size) || equals(raw.imm[0].value.u, raw.imm[0].size) ||
           equals(raw.imm[1].value.u, raw.imm[1].size);
  };
  const auto moves = [&](const WideOperand& operand) { return holds_address(image, address, operand); };
  return std::ranges::count_if(numbers_, std::not_fn(is_in_instruction)) <=
         std::ranges::count_if(wide_operands(decoded.info), moves);
}

std::size_t TextPattern::padding_at(const CodeImage& image, Address address) {
  const auto decoded = decode_outline(image.architecture.pointer_size, image.code_at(address));
  return decoded && decoded->mnemonic == ZYDIS_MNEMONIC_NOP ? decoded->length : 0;
}

std::size_t TextPattern::match(const CodeImage& image, Address address) const {
  ZydisInstruction decoded;
  const bool matches = decoded.decode(image.architecture.pointer_size, image.code_at(address)) &&
                       may_match(decoded.info) && has_registers(decoded) && has_numbers(image, address, decoded);
  return matches ? decoded.info.length : 0;
}

}  // namespace inquest::locate_x86
