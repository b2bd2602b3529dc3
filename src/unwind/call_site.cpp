#include "unwind/call_site.h"

namespace inquest {

std::vector<Instruction> calls_before(ProcessImage& image, Address return_address) {
  std::vector<Instruction> calls;
  if (!image.is_code(return_address - 1)) return calls;
  for (const unsigned length : {5, 2, 3, 4, 6, 7, 8}) {
    std::array<std::uint8_t, 8> buffer{};
    const ByteSpan code = ByteSpan(buffer).first(length);
    if (image.read(return_address - length, code) != ReadStatus::ok) continue;
    if (code[0] != 0xe8 && code[0] != 0xff && code[1] != 0xff) continue;
    const auto call = decode_instruction(image.architecture(), code, return_address - length);
    if (!call || call->operation != Operation::call || call->length != length) continue;
    const auto target = call->direct_target();
    if (!target || *target == 0 || image.is_code(*target)) calls.push_back(*call);
  }
  return calls;
}

bool may_be_return_address(ProcessImage& image, Address address) {
  if (!image.is_code(address - 1)) return false;
  return !calls_before(image, address).empty() || !image.value<std::uint8_t>(address - 1);
}

Address through_stubs(ProcessImage& image, Address target) {
  auto first = image.instruction_at(target);
  if (first && first->operation == Operation::nop) first = image.instruction_at(first->end());
  if (!first || first->operation != Operation::jump) return target;
  const auto slot = effective_address(first->operands[0], {});
  return slot ? image.word(*slot).value_or(target) : target;
}

}  // namespace inquest
