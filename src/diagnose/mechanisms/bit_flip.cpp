#include <bit>

#include "base/text.h"
#include "diagnose/hardware/flips.h"
#include "diagnose/jumps/explanation.h"
#include "diagnose/regions.h"
#include "diagnose/rules.h"
#include "unwind/call_site.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

/// A low bit must give the start of an allocated block. A high bit almost never leads into the heap by chance, so it
/// may also give a pointer to a member.
std::optional<Flip> flip_by_a_live_block(const Crash& crash, Address pointer) {
  constexpr int min_high_bit = 28;
  constexpr std::uint64_t max_member_offset = 512;
  std::optional<Flip> found;
  for (int bit = 0; bit < 64; ++bit) {
    const Address corrected = pointer ^ (1ULL << bit);
    if (region_of(crash.image, corrected) != Region::heap) continue;
    const auto block =
        crash.runtimes.allocator->allocated_block(corrected, bit >= min_high_bit ? max_member_offset : 0);
    if (!block) continue;
    if (found) return std::nullopt;
    found = Flip{bit, corrected,
                 fmt::format("{} of a block that malloc has allocated. No other bit gives one",
                             corrected == block ? "the start" : fmt::format("byte {}", corrected - *block)),
                 corrected == block ? Confidence::medium : Confidence::low};
  }
  return found;
}

/// An index that is small but for one bit. Bits 31 and 32 are also what a wrong sign or width leaves, and a bare power
/// of two may be a size.
std::optional<Flip> flip_of_an_index(std::uint64_t index, const GoodAddress& is_good) {
  constexpr int lowest_bit = 20, gap = 10, highest_size_bit = 40;
  const int bit = 63 - std::countl_zero(index);
  if (bit < lowest_bit || bit == 31 || bit == 32) return std::nullopt;
  const std::uint64_t rest = index ^ (1ULL << bit);
  if (rest >> (bit - gap) != 0 || (rest == 0 && bit <= highest_size_bit) || !is_good(rest)) return std::nullopt;
  return Flip{bit, rest, "a small index, with which the access would have succeeded"};
}

GoodAddress with_register(const Crash& crash, const Operand& operand, Register reg) {
  return [&crash, operand, reg](std::uint64_t corrected) -> std::optional<Address> {
    Registers registers = crash.fault.registers;
    registers.set(reg, corrected);
    const auto address = effective_address(operand, registers);
    const Mapping* mapping = address ? crash.image.mapping_at(*address) : nullptr;
    return mapping != nullptr && mapping->allows(operand.is_written ? may_write : may_read) ? address : std::nullopt;
  };
}

/// A return address with one wrong bit: the stack unwinds from the right one.
std::optional<Diagnosis> flipped_return(const Crash& crash, const BadJump& jump) {
  Unwinder unwinder(crash.image);
  for (int bit = 0; bit < 64; ++bit) {
    const Address corrected = jump.target ^ (1ULL << bit);
    const RawFrame caller =
        unwinder.returning_to(corrected, sp_after_return(crash, jump), crash.fault.registers, Trust::scan);
    if (calls_before(crash.image, corrected).empty() || !unwinds_consistently(crash.image, caller) ||
        unwinder.confirmed_callers(caller) < 2)
      continue;
    const Flip flip{
        bit, corrected,
        fmt::format("a return address into {}, from which the stack unwinds", place_label(crash.image, corrected - 1)),
        Confidence::medium};
    Diagnosis diagnosis = describe_flip(flip, "A function returned to an address that is one bit away from its caller.",
                                        fmt::format("The thread returned to {}.", hex(jump.target)), "that");
    diagnosis.stack = rebuild_stack(crash, std::nullopt, caller);
    return diagnosis;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Diagnosis> rules::bit_flip(const Crash& crash) {
  // In a 32-bit address space too many stray values lie one bit from something.
  if (crash.image.architecture().pointer_size < 8 || !crash.access || !crash.access->operand) return std::nullopt;
  const Operand& operand = *crash.access->operand;
  const Register base = crash.pointer_register();
  const Register index = base == operand.base ? operand.index : operand.base;
  const auto found = [&](const Flip& flip, Register reg) {
    return describe_flip(flip,
                         fmt::format("{} used {} that is one bit away from a good one.", crash.own_function(),
                                     reg == base ? "a pointer" : "an index"),
                         crash.describe_access() + ".", crash.image.architecture().register_name(reg));
  };
  for (const Register reg : {base, index}) {
    if (const auto flip = flip_by_definition(crash, reg, with_register(crash, operand, reg))) return found(*flip, reg);
  }
  if (is_near_memory(crash.image, crash.access->address)) return std::nullopt;
  if (const auto pointer = crash.pointer(); pointer && !is_near_memory(crash.image, *pointer)) {
    const GoodAddress is_good = with_register(crash, operand, base);
    auto flip = flip_by_a_live_block(crash, *pointer);
    if (!flip) flip = flip_by_a_copy(crash, *pointer, is_good);
    if (!flip) flip = flip_by_distance(crash, *pointer, crash.access->address, is_good);
    if (flip) return found(*flip, base);
  }
  // Beside a good pointer, or a table's address, the other register is an index.
  for (const Register reg : {index, base}) {
    const auto value = crash.fault.registers.get(reg);
    if (const auto flip = value ? flip_of_an_index(*value, with_register(crash, operand, reg)) : std::nullopt)
      return found(*flip, reg);
  }
  return std::nullopt;
}

std::optional<Diagnosis> rules::flipped_jump(const Crash& crash) {
  if (crash.image.architecture().pointer_size < 8 || !crash.jump || crash.jump->target < null_region_end)
    return std::nullopt;
  const BadJump& jump = *crash.jump;
  if (auto diagnosis = may_be_return(crash, jump) ? flipped_return(crash, jump) : std::nullopt) return diagnosis;
  const GoodAddress is_code = [&](std::uint64_t corrected) {
    return crash.image.function_at(corrected) ? std::optional(corrected) : std::nullopt;
  };
  auto flip = flip_by_a_copy(crash, jump.target, is_code);
  if (!flip && !is_near_memory(crash.image, jump.target))
    flip = flip_by_distance(crash, jump.target, jump.target, is_code);
  if (!flip) return std::nullopt;
  Diagnosis diagnosis = describe_flip(
      *flip,
      fmt::format("The thread jumped to an address that is one bit away from {}.",
                  code_label(crash.image, flip->corrected)),
      fmt::format("The target, {}, is {}.", hex(jump.target), describe_address(crash.image, jump.target)), "it");
  if (auto call = explain_as_call(crash, jump)) {
    diagnosis.stack = std::move(call->diagnosis.stack);
    diagnosis.transfer = call->diagnosis.transfer;
  }
  return diagnosis;
}

}  // namespace inquest
