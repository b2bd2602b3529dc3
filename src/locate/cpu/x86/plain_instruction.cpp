#include "locate/cpu/x86/plain_instruction.h"

#include <algorithm>

#include "arch/decoders/operand_text.h"
#include "base/scanner.h"
#include "locate/cpu/x86/mnemonics.h"

namespace inquest::locate_x86 {
namespace {

PlainOperand register_operand(ZydisRegister reg) {
  static const auto operands = [] {
    std::array<PlainOperand, ZYDIS_REGISTER_MAX_VALUE + 1> all;
    for (std::size_t value = 0; value < all.size(); ++value) {
      const auto one = static_cast<ZydisRegister>(value);
      const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, one);
      PlainOperand& operand = all.at(value);
      if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15) {
        operand.base = static_cast<std::uint8_t>(whole - ZYDIS_REGISTER_RAX);
        operand.size = static_cast<std::uint8_t>(ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, one) / 8);
      } else if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31) {
        operand.base = static_cast<std::uint8_t>(numbers::first_vector + whole - ZYDIS_REGISTER_ZMM0);
      } else if (one >= ZYDIS_REGISTER_K0 && one <= ZYDIS_REGISTER_K7) {
        operand.base = static_cast<std::uint8_t>(numbers::first_mask + one - ZYDIS_REGISTER_K0);
      }
    }
    return all;
  }();
  return operands.at(reg);
}

/// Reads "0x1c", "1Ch" or "28".
std::optional<std::int64_t> number_in(std::string_view word) {
  if (word.empty() || !is_digit(word.front())) return std::nullopt;
  const auto value = word.starts_with("0x") ? parse_hex(word.substr(2))
                     : word.ends_with('h')  ? parse_hex(word.substr(0, word.size() - 1))
                                            : std::optional<std::uint64_t>(parse_integer(word));
  return value ? std::optional(static_cast<std::int64_t>(*value)) : std::nullopt;
}

std::uint8_t size_named(std::string_view word) {
  return word == "byte" ? 1 : word == "word" ? 2 : word == "dword" ? 4 : word == "qword" ? 8 : 0;
}

/// Both syntaxes are read as a list of words: registers in the order base, index; a scale; and numbers to add up.
std::optional<PlainOperand> parse_operand(std::string_view text, bool is_att) {
  PlainOperand operand{.kind = PlainOperand::number};
  const bool is_memory = contains(text, is_att ? "(" : "[") || contains(text, "s:") ||
                         (is_att && !contains(text, "%") && !contains(text, "$"));
  bool has_value = false;
  for (Scanner scanner(text.substr(0, text.find('{'))); !scanner.done();) {
    const std::string_view gap = scanner.take_while([](char c) { return !is_word_char(c); });
    const std::string_view word = scanner.take_while(is_word_char);
    const ZydisRegister reg = register_named(word);
    const auto number = number_in(word);
    if (word.empty() || word == "ptr" || word == "short" || word == "near" || word.ends_with("iz")) continue;
    if (word.ends_with("word") || word.ends_with("byte")) {
      operand.size = size_named(word);
      continue;
    }
    if (number && (contains(gap, ",") || (!is_att && contains(gap, "*")))) {
      operand.scale = static_cast<std::uint8_t>(*number);
    } else if (number) {
      const auto amount = static_cast<std::uint64_t>(*number);
      operand.value = static_cast<std::int64_t>(operand.value + (contains(gap, "-") ? -amount : amount));
    } else if (reg == ZYDIS_REGISTER_FS || reg == ZYDIS_REGISTER_GS) {
      operand.is_thread_local = true;
    } else if (reg == ZYDIS_REGISTER_RIP || reg == ZYDIS_REGISTER_NONE) {
      // Any other word is a symbol.
      operand.is_address = true;
    } else if (!is_memory) {
      return register_operand(reg);
    } else if (ZydisRegisterGetClass(reg) != ZYDIS_REGCLASS_SEGMENT) {
      const bool is_index = operand.base != numbers::none || contains(gap, ",") || scanner.peek() == '*';
      (is_index ? operand.index : operand.base) = register_operand(reg).base;
    }
    has_value = true;
  }
  if (is_memory) operand.kind = PlainOperand::memory;
  operand.scale = operand.index == numbers::none ? 0 : std::max<std::uint8_t>(operand.scale, 1);
  return has_value || text.starts_with('{') ? std::optional(operand) : std::nullopt;
}

/// The size of the memory operand that an AT&T mnemonic gives, as in "cmpl" and "movzbl".
std::uint8_t size_in_suffix(std::string_view word, ZydisMnemonic mnemonic) {
  const bool widens =
      mnemonic == ZYDIS_MNEMONIC_MOVZX || mnemonic == ZYDIS_MNEMONIC_MOVSX || mnemonic == ZYDIS_MNEMONIC_MOVSXD;
  if (word == ZydisMnemonicGetString(mnemonic)) return 0;
  const std::size_t power = std::string_view("bwlq").find(word[word.size() - (widens ? 2 : 1)]);
  return power < 4 ? static_cast<std::uint8_t>(1 << power) : 0;
}

}  // namespace

std::optional<std::pair<PlainInstruction, std::size_t>> decode_plain(const ZydisDecoder& decoder, ByteView code,
                                                                     Address address) {
  ZydisDecoderContext context;
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &context, code.data(), code.size(), &decoded)) ||
      !ZYAN_SUCCESS(
          ZydisDecoderDecodeOperands(&decoder, &context, &decoded, operands.data(), decoded.operand_count_visible)))
    return std::nullopt;
  PlainInstruction instruction{decoded.mnemonic};
  const Address next = address + decoded.length;
  for (const ZydisDecodedOperand& operand : std::span(operands).first(decoded.operand_count_visible)) {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER && operand.encoding != ZYDIS_OPERAND_ENCODING_MASK) {
      instruction.add(register_operand(operand.reg.value));
    } else if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand.imm.is_relative != 0) {
      instruction.target = next + operand.imm.value.u;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      instruction.add({.kind = PlainOperand::number, .value = operand.imm.value.s});
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      const auto& memory = operand.mem;
      const bool is_relative = memory.base == ZYDIS_REGISTER_RIP;
      instruction.add({PlainOperand::memory, register_operand(memory.base).base, register_operand(memory.index).base,
                       memory.scale, static_cast<std::uint8_t>(operand.size / 8), is_relative,
                       memory.segment == ZYDIS_REGISTER_FS || memory.segment == ZYDIS_REGISTER_GS,
                       static_cast<std::int64_t>(memory.disp.value + (is_relative ? next : 0))});
    }
  }
  return std::pair(instruction, decoded.length);
}

std::optional<PlainInstruction> parse_plain(std::string_view text) {
  const std::string lower = to_lower(text.substr(0, text.find_first_of("#;<")));
  Scanner scanner(trim(lower));
  std::string_view word = scanner.word();
  while (is_instruction_prefix(word) && scanner.skip_spaces()) word = scanner.word();
  const std::string_view rest = trim(scanner.rest());
  const std::vector<ZydisMnemonic> mnemonics = mnemonics_named(word);
  if (mnemonics.empty()) return std::nullopt;
  PlainInstruction instruction{word == "movq" && !contains(rest, "mm") ? ZYDIS_MNEMONIC_MOV : mnemonics.front()};
  if (word == "xchg" && (rest == "%ax,%ax" || rest == "ax,ax")) return PlainInstruction{ZYDIS_MNEMONIC_NOP};

  const bool is_branch = word.starts_with('j') || word.starts_with("call") || word.starts_with("loop");
  if (is_branch && rest.find_first_of("*[%") == std::string_view::npos && register_named(rest) == ZYDIS_REGISTER_NONE) {
    // WinDbg writes "module!name (00007ff6`12341000)".
    std::string digits(rest.ends_with(')') ? rest.substr(rest.rfind('(') + 1) : rest);
    std::erase_if(digits, [](char c) { return contains("`)h", {&c, 1}); });
    instruction.target = parse_hex(std::string_view(digits).substr(digits.starts_with("0x") ? 2 : 0));
    return rest.empty() && !contains(text, "<") ? std::nullopt : std::optional(instruction);
  }
  const bool is_att = contains(rest, "%") || rest.starts_with('$');
  std::vector<std::string_view> parts = split_operands(rest);
  if (is_att) std::ranges::reverse(parts);
  for (const std::string_view part : parts) {
    auto operand = parse_operand(part, is_att);
    if (!operand) return std::nullopt;
    if (is_att && operand->kind == PlainOperand::memory) operand->size = size_in_suffix(word, instruction.mnemonic);
    if (!part.starts_with('{')) instruction.add(*operand);
  }
  return instruction;
}

}  // namespace inquest::locate_x86
