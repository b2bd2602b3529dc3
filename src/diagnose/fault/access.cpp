#include "diagnose/fault/access.h"

#include "arch/emulator.h"
#include "base/text.h"
#include "diagnose/regions.h"

namespace inquest {
namespace {

bool is_memory_fault(const Fault& fault) {
  return fault.by_instruction && fault.signal && !fault.signal->is_memory_error() &&
         fault.signal->code != signals::segv_shadow_stack &&
         (fault.signal->number == signals::segv || fault.signal->number == signals::bus);
}

bool forbids(const ProcessImage& image, const Operand& operand, Address address) {
  const Mapping* mapping = image.mapping_at(address);
  if (mapping == nullptr) return region_of(image, address) != Region::unknown;
  return !mapping->allows(permissions_unknown) && !mapping->allows(operand.is_written ? may_write : may_read);
}

/// The address at which this operand must have faulted, judging by the mappings.
std::optional<Address> first_bad_byte(const ProcessImage& image, const Fault& fault, const Instruction& instruction,
                                      const Operand& operand, Address address) {
  if (forbids(image, operand, address) || image.architecture().is_misaligned(instruction, operand, address))
    return address;
  const Address last = address + std::max<unsigned>(operand.size, 1) - 1;
  if (forbids(image, operand, last)) return last & ~Address{0xfff};
  const bool is_bus_error = fault.signal && fault.signal->number == signals::bus;
  const Mapping* mapping = image.mapping_at(address);
  const bool in_file = mapping != nullptr && !mapping->path.empty() && image.module_at(address) == nullptr;
  if (is_bus_error && (in_file || (operand.size > 0 && address % operand.size != 0))) return address;
  return std::nullopt;
}

bool failed_authentication(const Architecture& architecture, const Fault& fault,
                           const std::optional<Instruction>& instruction) {
  return instruction && fault.by_instruction && fault.signal &&
         architecture.failed_authentication(*instruction, *fault.signal);
}

}  // namespace

std::optional<BadJump> find_bad_jump(ProcessImage& image, const Fault& fault,
                                     const std::optional<Instruction>& instruction) {
  const Architecture& architecture = image.architecture();
  const Address pc = fault.registers.or_zero(architecture.pc);
  const Address sp = fault.registers.or_zero(architecture.sp);
  if (failed_authentication(architecture, fault, instruction))
    return BadJump{fault.registers.or_zero(architecture.link), instruction, sp - architecture.pointer_size};
  if (!fault.signal || !is_memory_fault(fault)) return std::nullopt;
  // Without a full memory map, is_code() is true for a module's data and false for JIT code, so the fault address
  // decides.
  const bool is_code = image.process().mappings_are_complete
                           ? image.is_code(pc)
                           : fault.signal->address != pc && (fault.signal->address || instruction || image.is_code(pc));
  const bool can_run = is_code && architecture.is_instruction_aligned(pc);
  if (!can_run && architecture.untagged(fault.signal->address.value_or(pc)) == architecture.untagged(pc)) {
    return BadJump{.target = pc, .return_slot = sp - architecture.pointer_size};
  }
  // A jump to a non-canonical address faults at the jump itself, with no fault address.
  if (architecture.canonical_bits == 0 || !instruction || !instruction->transfers_control() || fault.signal->address)
    return std::nullopt;
  const auto target = instruction->operation == Operation::ret
                          ? image.word(sp)
                          : Emulator(image, fault.registers).value_of(instruction->operands[0]);
  if (!target || architecture.is_canonical(*target)) return std::nullopt;
  return BadJump{*target, instruction, sp};
}

std::optional<BadAccess> find_bad_access(ProcessImage& image, const Fault& fault,
                                         const std::optional<Instruction>& instruction) {
  if (!fault.signal || !is_memory_fault(fault)) return std::nullopt;
  // An asynchronous MTE fault is reported long after the access that caused it.
  if (fault.signal->number == signals::segv && fault.signal->code == signals::segv_wrong_tag_earlier)
    return std::nullopt;
  const bool by_alignment = fault.signal->code == signals::bus_misaligned && fault.signal->number == signals::bus;
  std::optional<Address> reported;
  if (fault.signal->address && !by_alignment) reported = image.architecture().untagged(*fault.signal->address);
  if (instruction && instruction->operation != Operation::load_address && instruction->operation != Operation::nop) {
    for (const Operand& operand : instruction->operands) {
      const auto address = effective_address(operand, fault.registers);
      if (!address) continue;
      if (reported && *reported - *address < std::max<unsigned>(operand.size, 1)) return BadAccess{*reported, operand};
      const auto bad = reported ? std::nullopt : first_bad_byte(image, fault, *instruction, operand, *address);
      if (bad) return BadAccess{*bad, operand, true};
    }
  }
  return reported ? std::optional(BadAccess{*reported}) : std::nullopt;
}

}  // namespace inquest
