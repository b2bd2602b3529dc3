#include "diagnose/jumps/frame_size.h"

#include "diagnose/jumps/exits.h"

namespace inquest {

std::optional<std::uint64_t> frame_size_at(ProcessImage& image, const Instruction& call) {
  const UnwindRule* rule = image.unwind_rule(call.address);
  if (rule == nullptr) return std::nullopt;
  const Architecture& architecture = image.architecture();
  if (rule->cfa_register == architecture.sp) return rule->cfa_offset;
  // CFI stops tracking the stack pointer once there is a frame pointer, so the code must be read.
  return architecture.frame_size(image, function_code(image, call.address).instructions, call);
}

std::optional<std::uint64_t> saved_return_depth(ProcessImage& image, const Instruction& call) {
  if (image.architecture().pushes_return_address()) return image.architecture().pointer_size;
  const auto callee = call.direct_target();
  for (const FunctionCode& part : callee ? code_reached_from(image, *callee) : std::vector<FunctionCode>()) {
    for (const FunctionExit& exit : exits_of(image, part)) {
      if (exit.return_offset != 0) return -exit.return_offset;
    }
  }
  return std::nullopt;
}

}  // namespace inquest
