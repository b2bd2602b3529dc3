#include "binary/decoded_code.h"

#include "arch/architecture.h"

namespace inquest {

std::vector<Instruction> decode_all(const Architecture& architecture, ByteView code, Address address) {
  constexpr std::size_t max_instructions = 20'000;
  std::vector<Instruction> instructions;
  instructions.reserve(std::min<std::size_t>(code.size() / 3, max_instructions));
  for (std::size_t at = 0; at < code.size() && instructions.size() < max_instructions;) {
    const auto instruction = architecture.decode(code.subspan(at), address + at);
    if (!instruction) break;
    instructions.push_back(*instruction);
    at += instruction->length;
  }
  return instructions;
}

std::vector<Instruction> DecodedCode::get(const Architecture& architecture, ByteView code, Address address,
                                          Address bias) {
  constexpr std::size_t max_size = 50'000;
  if (size_ > max_size) *this = {};
  const auto [entry, is_new] = functions_.try_emplace({address, address + code.size()});
  if (is_new) {
    entry->second = decode_all(architecture, code, address);
    size_ += entry->second.size() + 1;
  }
  std::vector<Instruction> loaded = entry->second;
  for (Instruction& instruction : loaded) {
    instruction.address += bias;
    for (Operand& operand : instruction.operands) operand.value += operand.is_relative ? bias : 0;
  }
  return loaded;
}

}  // namespace inquest
