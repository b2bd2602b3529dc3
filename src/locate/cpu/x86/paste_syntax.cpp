#include <algorithm>

#include "arch/decoders/zydis_support.h"
#include "locate/cpu/x86/mnemonics.h"
#include "locate/cpu/x86/plain_instruction.h"
#include "locate/cpu/x86/x86.h"

namespace inquest::locate_x86 {
namespace {

bool is_one_instruction(ByteView bytes) {
  ZydisInstruction instruction;
  const auto fits = [&](unsigned size) {
    return instruction.decode(size, bytes) && instruction.info.length == bytes.size();
  };
  return fits(4) || fits(8);
}

bool could_be_mnemonic(std::string_view word) {
  return std::ranges::all_of(word, is_word_char) && !std::ranges::all_of(word, is_hex_digit) && is_letter(word.front());
}

}  // namespace

bool X86::is_assembly(std::string_view line) const {
  const auto instruction = parse_plain(line);
  if (!instruction || contains(line.substr(0, line.find_first_of("#<;")), "=") || line.ends_with(';')) return false;
  const auto is_machine_like = [](const PlainOperand& operand) {
    return operand.base != numbers::none || operand.index != numbers::none ||
           (operand.kind == PlainOperand::number && !operand.is_address);
  };
  const auto operands = std::span(instruction->operands).first(instruction->operand_count);
  if (!operands.empty())
    return std::ranges::any_of(operands, is_machine_like) || line.find_first_of("%[") != std::string_view::npos;
  // A branch's target is one word, or a symbol with parameters.
  return split_words(line.substr(0, line.find_first_of("#<;("))).size() <= 3;
}

std::optional<CodeLine> X86::read_instruction(Scanner text, std::string_view next, CodeLine line) const {
  read_spaced_bytes(text, line.content);
  if (!line.content.bytes.empty()) {
    const bool is_instruction = starts_with_mnemonic(text.rest()) || is_one_instruction(line.content.bytes);
    if (!is_instruction) return std::nullopt;
    read_text(text.rest(), line);
    return line;
  }
  text.skip_spaces();
  const std::string_view first = Scanner(text).word();
  line.has_unknown_mnemonic =
      !starts_with_mnemonic(first) && (first == "(bad)" || first == ".byte" || could_be_mnemonic(first));
  if (line.has_unknown_mnemonic || starts_with_mnemonic(first)) {
    read_text(text.rest(), line);
    return line;
  }
  // Stack and memory dumps also read "address, hex", so joined bytes need a mnemonic after them.
  if (!append_joined_bytes(text.word(), line.content)) return std::nullopt;
  read_text(text.rest(), line);
  if (line.text.empty() && starts_with_mnemonic(next)) read_text(next, line);
  if (starts_with_mnemonic(line.text)) return line;
  const bool is_code = could_be_mnemonic(Scanner(line.text).word()) && is_one_instruction(line.content.bytes);
  return is_code ? std::optional(line) : std::nullopt;
}

}  // namespace inquest::locate_x86
