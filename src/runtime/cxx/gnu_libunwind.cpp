#include "runtime/cxx/gnu_libunwind.h"

namespace inquest {
namespace {

bool reads_context_after_moving_sp(ProcessImage& image, Address function) {
  const auto instructions = image.instructions_in(image.function_at(function).value_or(Range{}));
  Register context = no_register;
  for (const Instruction& instruction : *instructions) {
    const Operand& source = instruction.operands[1];
    if (instruction.operation != Operation::move || source.kind != Operand::Kind::memory) continue;
    if (context != no_register && source.base == context) return true;
    if (instruction.operands[0].base == image.architecture().sp) context = source.base;
  }
  return false;
}

}  // namespace

std::optional<Address> find_unsafe_setcontext(ProcessImage& image) {
  // libunwind puts the CPU's name in its symbols: src/x86_64/setcontext.S defines _Ux86_64_setcontext.
  const std::string symbol = fmt::format("_U{}_setcontext", image.architecture().name);
  for (const Module& module : image.process().modules) {
    const ProcessImage::Loaded loaded = module.in_memory ? ProcessImage::Loaded() : image.binary_of(module);
    if (loaded.binary == nullptr || !loaded.binary->find_symbol("_Unwind_RaiseException")) continue;
    const auto setcontext = loaded.binary->find_symbol(symbol);
    if (setcontext && reads_context_after_moving_sp(image, *setcontext + loaded.bias)) return *setcontext + loaded.bias;
  }
  return std::nullopt;
}

}  // namespace inquest
