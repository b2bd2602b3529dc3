// LLVM does not publish its AArch64 opcodes, so operands are read from its text, whose form is very regular.

#include "arch/decoders/aarch64_decoder.h"

#include <llvm-c/Disassembler.h>

#include <algorithm>
#include <memory>
#include <set>

#include "arch/aarch64.h"
#include "arch/decoders/aarch64_code.h"
#include "arch/decoders/operand_text.h"
#include "base/scanner.h"

// NOLINTBEGIN(readability-identifier-naming): LLVM's header for these declares every other CPU's too.
extern "C" void LLVMInitializeAArch64TargetInfo();
extern "C" void LLVMInitializeAArch64TargetMC();
extern "C" void LLVMInitializeAArch64Disassembler();
// NOLINTEND(readability-identifier-naming)

namespace inquest::aarch64 {
namespace {

using Disassembler = std::unique_ptr<void, decltype(&LLVMDisasmDispose)>;

Disassembler make_disassembler() {
  [[maybe_unused]] static const bool registered = [] {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64Disassembler();
    return true;
  }();
  Disassembler made(LLVMCreateDisasmCPUFeatures("aarch64-linux-gnu", "", "+all", nullptr, 0, nullptr, nullptr),
                    LLVMDisasmDispose);
  if (!made) fail("this build's LLVM cannot disassemble AArch64");
  LLVMSetDisasmOptions(made.get(), LLVMDisassembler_Option_PrintImmHex);
  return made;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

std::optional<std::uint64_t> number_in(std::string_view text) {
  Scanner scanner(text);
  scanner.skip("#");
  const bool negative = scanner.skip("-");
  std::optional<std::uint64_t> value = scanner.address();
  if (!value) value = scanner.number();
  if (!value || !scanner.done()) return std::nullopt;
  return negative ? -*value : *value;
}

/// The amount in a modifier such as "lsl #3" or "sxtw #2".
unsigned shift_in(std::string_view text) {
  const std::size_t mark = text.find('#');
  return mark == std::string_view::npos ? 0 : number_in(text.substr(mark)).value_or(0) & 63;
}

std::uint16_t size_of_letter(char letter) {
  constexpr std::string_view letters = "bhswdxq";
  constexpr std::array<std::uint16_t, 7> sizes = {1, 2, 4, 4, 8, 8, 16};
  const std::size_t at = letters.find(letter);
  return at == std::string_view::npos ? 0 : sizes.at(at);
}

/// "{ v0.16b, v1.16b }", or one lane of each. An SVE vector is given its maximum size.
std::uint16_t size_of_vectors(std::string_view list) {
  constexpr std::uint64_t largest_vector = 256;
  Scanner scanner(list);
  const bool is_scalable = contains(list, "z");
  scanner.skip_past(".");
  const std::uint64_t lanes = scanner.number().value_or(1);
  return static_cast<std::uint16_t>((std::ranges::count(list, ',') + 1) *
                                    (is_scalable ? largest_vector : lanes * size_of_letter(scanner.peek())));
}

Operand plain_operand(std::string_view text) {
  if (const auto value = number_in(text)) return {.kind = Operand::Kind::immediate, .value = *value};
  if (text == "xzr" || text == "wzr") return {.kind = Operand::Kind::immediate, .size = size_of_letter(text[0])};
  Operand operand{.kind = Operand::Kind::reg, .size = 8, .is_read = true};
  const auto number = parse_integer(text.substr(1));
  if (text == "sp" || text == "TPIDR_EL0") {
    operand.base = text == "sp" ? sp : tpidr;
  } else if (text.starts_with('{')) {
    operand.size = size_of_vectors(text);
  } else {
    operand.size = number ? size_of_letter(text[0]) : 0;
    if (number && (text[0] == 'x' || text[0] == 'w')) operand.base = static_cast<Register>(*number);
  }
  return operand;
}

/// "[x1, #8]!" or "[x1, w2, sxtw #2]".
Operand memory_operand(std::string_view text) {
  const std::vector<std::string_view> parts = split_operands(text.substr(1, text.rfind(']') - 1));
  Operand operand{
      .kind = Operand::Kind::memory, .base = plain_operand(parts.at(0)).base, .architecture = &architecture};
  const Operand offset = parts.size() > 1 ? plain_operand(parts[1]) : Operand();
  const std::string_view modifier = parts.size() > 2 ? parts[2] : "";
  if (offset.kind == Operand::Kind::reg) {
    operand.index = offset.base;
    operand.scale = static_cast<std::uint8_t>(1 << shift_in(modifier));
    if (modifier.starts_with("uxtw")) operand.extension = Operand::Extension::unsigned_word;
    if (modifier.starts_with("sxtw")) operand.extension = Operand::Extension::signed_word;
  }
  operand.value = offset.value;
  operand.is_computable = operand.base != no_register && modifier != "mul vl" &&
                          (offset.kind != Operand::Kind::reg || operand.index != no_register);
  if (text.ends_with('!')) operand.write_back = static_cast<std::int16_t>(operand.value);
  return operand;
}

void describe_access(Instruction& instruction, std::size_t position) {
  auto& operands = instruction.operands;
  Operand& memory = operands.at(position);
  const std::string_view name = instruction.mnemonic;
  const bool is_exclusive_store = name.starts_with("stx") || name.starts_with("stlx");
  const bool is_atomic = name.starts_with("cas") || name.starts_with("swp") ||
                         (name.starts_with("ld") &&
                          is_one_of(name.substr(2, 3), {"add", "clr", "eor", "set", "sma", "smi", "uma", "umi"}));
  memory.is_written = name.starts_with("st") || is_atomic;
  memory.is_read = !name.starts_with("st");
  for (std::size_t i = is_exclusive_store || is_atomic ? 1 : 0; i < position; ++i) memory.size += operands.at(i).size;
  if (name.ends_with('b') && !name.ends_with("ab") && memory.size <= 8) memory.size = 1;
  if (name.ends_with('h') && memory.size <= 8) memory.size = 2;
  if (name.ends_with("sw")) memory.size = static_cast<std::uint16_t>(4 * position);
  for (std::size_t i = 0; i < position; ++i)
    operands.at(i).is_written = memory.is_read || (i == 0 && is_exclusive_store);
  if (position + 1 < operands.size() && operands.at(position + 1).kind == Operand::Kind::immediate)
    memory.write_back = static_cast<std::int16_t>(operands.at(position + 1).value);
  if (is_one_of(name, {"str", "stur"})) std::swap(operands[0], operands[1]);
}

Operation operation_of(Word word, std::string_view name) {
  if (is_direct_call(word) || is_indirect_call(word)) return Operation::call;
  if (is_direct_jump(word) || is_indirect_jump(word)) return Operation::jump;
  if (is_conditional_branch(word)) return Operation::branch;
  if (is_return(word)) return Operation::ret;
  if (is_system_call(word)) return Operation::system_call;
  if (is_one_of(name, {"mov", "adr", "adrp", "mrs", "ldr", "ldur", "str", "stur"})) return Operation::move;
  if (is_one_of(name, {"ldrb", "ldrh", "ldrsb", "ldrsh", "ldrsw", "ldurb", "ldurh", "ldursw", "sxtw", "ldar"}))
    return Operation::extend;
  if (is_one_of(name, {"madd", "smaddl", "umaddl", "msub", "smsubl", "umsubl"})) return Operation::multiply_add;
  if (is_one_of(name, {"mul", "smull", "umull"})) return Operation::multiply;
  if (is_one_of(name, {"lsl", "sbfiz", "ubfiz"})) return Operation::shift_left;
  if (is_one_of(name, {"lsr", "asr", "neg", "ubfx", "sbfx"})) return Operation::make_number;
  if (name == "and") return Operation::bitwise_and;
  if (name == "orr") return Operation::bitwise_or;
  if (name == "movk") return Operation::insert_bits;
  if (name == "csel") return Operation::select;
  if (name == "ldp") return Operation::load_pair;
  if (name == "stp") return Operation::store_pair;
  if (is_one_of(name, {"nop", "bti", "prfm", "prfum"})) return Operation::nop;
  if (is_one_of(name, {"brk", "udf", "hlt"})) return Operation::trap;
  if (is_one_of(name, {"hvc", "smc", "eret", "tlbi"})) return Operation::privileged;
  return name == "add" ? Operation::add : name == "sub" ? Operation::subtract : Operation::other;
}

}  // namespace

std::string disassemble(ByteView bytes, Address address) {
  thread_local const Disassembler disassembler = make_disassembler();
  if (bytes.size() < instruction_size) return {};
  Word word = word_at(bytes, 0);
  std::array<char, 256> buffer{};
  if (LLVMDisasmInstruction(disassembler.get(), writable_bytes(word).data(), sizeof word, address, buffer.data(),
                            buffer.size()) == 0) {
    return {};
  }
  const std::string_view printed = buffer.data();
  std::string text(trim(printed.substr(0, printed.find("//"))));
  std::ranges::replace(text, '\t', ' ');
  const auto target = relative_target(word, address);
  return target ? text.substr(0, text.rfind(' ') + 1) + hex(*target) : text;
}

std::optional<Instruction> decode(ByteView bytes, Address address) {
  const std::string text = disassemble(bytes, address);
  if (text.empty()) return std::nullopt;
  const Word word = word_at(bytes, 0);
  Scanner scanner(text);
  thread_local std::set<std::string> mnemonics;
  const std::string_view name = *mnemonics.emplace(scanner.word()).first;
  Instruction instruction{address, instruction_size, operation_of(word, name), name};
  auto& operands = instruction.operands;

  std::size_t count = 0;
  std::optional<std::size_t> memory;
  for (const std::string_view part : split_operands(trim(scanner.rest()))) {
    if (count == operands.size() || part.empty()) break;
    const bool modifies = count > 0 && is_one_of(part.substr(0, 3), {"lsl", "lsr", "asr", "ror", "sxt", "uxt"});
    if (modifies && operands.at(count - 1).kind == Operand::Kind::immediate) {
      operands.at(count - 1).value <<= shift_in(part);
    } else if (modifies && instruction.operation == Operation::add && !part.starts_with("lsr") &&
               !part.starts_with("asr") && shift_in(part) < 8) {
      instruction.operation = Operation::add_scaled;
      operands.at(count - 1).scale = static_cast<std::uint8_t>(1 << shift_in(part));
    } else if (modifies) {
      instruction.operation = Operation::other;
    } else if (part.starts_with('[')) {
      memory = count;
      operands.at(count++) = memory_operand(part);
    } else {
      operands.at(count++) = plain_operand(part);
    }
  }
  if (name.starts_with("ldr") && !memory) {
    memory = 1;
    operands[1] = {.kind = Operand::Kind::memory, .value = operands[1].value, .architecture = &architecture};
  }
  if (count > 0 && relative_target(word, address)) operands.at(count - 1).is_relative = true;
  if (name == "cbz" || name == "b.eq" || text.ends_with(", eq")) instruction.condition = BranchCondition::zero;
  if (name == "cbnz" || name == "b.ne" || text.ends_with(", ne")) instruction.condition = BranchCondition::not_zero;
  if (name == "cmp" && operands[1].kind == Operand::Kind::immediate && operands[1].value == 0)
    instruction.operation = Operation::test_for_zero;
  if (memory) {
    describe_access(instruction, *memory);
  } else if (instruction.operation == Operation::branch && count > 0) {
    std::swap(operands[0], operands.at(count - 1));
  } else if (name == "dc" && operands[1].base != no_register) {
    // memset uses `dc zva` to zero a whole cache line.
    operands[0] = memory_operand(fmt::format("[x{}]", operands[1].base));
    operands[0].is_written = true;
  } else if (!instruction.transfers_control() && !is_one_of(name, {"cmp", "cmn", "tst", "ccmp", "ccmn"})) {
    operands[0].is_written = operands[0].kind == Operand::Kind::reg;
  }
  return instruction;
}

}  // namespace inquest::aarch64
