#include "unwind/call_site.h"

#include "arch/aarch64_code.h"

namespace inquest {
namespace {

bool has_sound_target(const ProcessImage& image, const Instruction& call) {
  const auto target = call.direct_target();
  return !target || *target == 0 || image.is_code(*target);
}

std::vector<Instruction> aarch64_call_before(ProcessImage& image, Address return_address) {
  const Address address = return_address - aarch64::instruction_size;
  const aarch64::Word word =
      address % aarch64::instruction_size == 0 ? image.value<aarch64::Word>(address).value_or(0) : 0;
  const auto call =
      aarch64::is_direct_call(word) || aarch64::is_indirect_call(word) ? image.instruction_at(address) : std::nullopt;
  return call && has_sound_target(image, *call) ? std::vector{*call} : std::vector<Instruction>();
}

/// Without the code, symbols still tell a pointer to a function, or to data, from a place inside a function.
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

/// A stub is adrp, ldr, add and br.
Address through_aarch64_stub(ProcessImage& image, Address target) {
  using namespace aarch64;
  const Address start = target + (image.value<Word>(target) == branch_target_marker ? instruction_size : 0);
  const auto code = image.value<std::array<Word, 4>>(start);
  if (!code || !is_adrp((*code)[0]) || !is_pointer_load((*code)[1]) || !is_indirect_jump((*code)[3]) ||
      base_of((*code)[3]) != destination_of((*code)[1])) {
    return target;
  }
  return image.word(relative_target((*code)[0], start).value_or(0) + low_immediate((*code)[1]) * 8).value_or(target);
}

}  // namespace

std::vector<Instruction> calls_before(ProcessImage& image, Address return_address) {
  std::vector<Instruction> calls;
  return_address = image.code_address(return_address);
  if (!image.is_code(return_address - 1)) return calls;
  if (image.architecture().cpu == Cpu::aarch64) return aarch64_call_before(image, return_address);
  for (const unsigned length : {5, 2, 3, 4, 6, 7, 8}) {
    std::array<std::uint8_t, 8> buffer{};
    const ByteSpan code = ByteSpan(buffer).first(length);
    if (image.read(return_address - length, code) != ReadStatus::ok) continue;
    if (code[0] != 0xe8 && code[0] != 0xff && code[1] != 0xff) continue;
    const auto call = decode_instruction(image.architecture(), code, return_address - length);
    if (!call || call->operation != Operation::call || call->length != length) continue;
    if (has_sound_target(image, *call) && !only_reads_pc(image, *call)) calls.push_back(*call);
  }
  return calls;
}

bool only_reads_pc(ProcessImage& image, const Instruction& call) {
  const auto target = image.architecture().cpu == Cpu::x86_32 && call.operation == Operation::call
                          ? call.direct_target()
                          : std::nullopt;
  // mov with any register and [esp]; ret
  return target &&
         (*target == call.end() || (image.value<std::uint32_t>(*target).value_or(0) & 0xffffc7ff) == 0xc324048b);
}

bool may_be_return_address(ProcessImage& image, Address address) {
  address = image.code_address(address);
  if (!image.is_code(address - 1)) return false;
  if (image.architecture().cpu == Cpu::aarch64 && address % aarch64::instruction_size != 0) return false;
  if (!calls_before(image, address).empty()) return true;
  // The end of a mapping of code is the start of the constants, to which many words point.
  return image.is_code(address) && !image.value<std::uint8_t>(address - 1) && could_follow_a_call(image, address);
}

Address through_stubs(ProcessImage& image, Address target) {
  if (image.architecture().cpu == Cpu::aarch64) return through_aarch64_stub(image, target);
  auto first = image.instruction_at(target);
  if (first && first->operation == Operation::nop) first = image.instruction_at(first->end());
  if (!first || first->operation != Operation::jump) return target;
  const auto slot = effective_address(first->operands[0], {});
  return slot ? image.word(*slot).value_or(target) : target;
}

}  // namespace inquest
