#include "unwind/call_site.h"

namespace inquest {
namespace {

bool has_plausible_target(const ProcessImage& image, const Instruction& call) {
  const auto target = call.direct_target();
  return !target || *target == 0 || image.is_code(*target);
}

/// For code whose bytes are missing. Symbols can still rule out the start of a function, and data.
bool could_follow_a_call(ProcessImage& image, Address address) {
  constexpr Address windows_header_size = 0x1000;
  const Module* module = image.module_at(address);
  if (module != nullptr && image.process().system == System::windows && address - module->start < windows_header_size)
    return false;
  const ProcessImage::Loaded loaded = image.binary_at(address);
  if (loaded.binary == nullptr) return true;
  if (image.function_at(address).value_or(Range{}).start == address) return false;
  return image.function_at(address - 1) ||
         !loaded.binary->describe(address - 1 - loaded.bias).back().function.empty() ||
         !loaded.binary->has_debug_info();
}

}  // namespace

std::vector<Instruction> calls_before(ProcessImage& image, Address return_address) {
  return_address = image.code_address(return_address);
  if (!image.is_code(return_address - 1)) return {};
  const Architecture& architecture = image.architecture();
  std::vector<Instruction> calls = architecture.calls_ending_at(image, return_address);
  std::erase_if(calls, [&](const Instruction& call) {
    return !has_plausible_target(image, call) || architecture.only_reads_pc(image, call);
  });
  return calls;
}

bool may_be_return_address(ProcessImage& image, Address address) {
  address = image.code_address(address);
  if (!image.is_code(address - 1)) return false;
  if (!image.architecture().is_instruction_aligned(address)) return false;
  if (!calls_before(image, address).empty()) return true;
  // The address just past the code is the start of the read-only data. Many words point there, so it does not count.
  return image.is_code(address) && !image.value<std::uint8_t>(address - 1) && could_follow_a_call(image, address);
}

}  // namespace inquest
