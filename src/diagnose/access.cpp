#include "diagnose/access.h"

#include "base/text.h"
#include "diagnose/emulator.h"

namespace inquest {
namespace {

bool is_memory_fault(const Fault& fault) {
  return fault.by_instruction && fault.signal &&
         (fault.signal->number == signals::segv || fault.signal->number == signals::bus);
}

bool forbids(const ProcessImage& image, const Operand& operand, Address address) {
  const Mapping* mapping = image.mapping_at(address);
  return mapping == nullptr || !mapping->allows(operand.is_written ? may_write : may_read);
}

/// The address at which this operand must have faulted, judging by the mappings.
std::optional<Address> first_bad_byte(const ProcessImage& image, const Fault& fault, const Instruction& instruction,
                                      const Operand& operand, Address address) {
  if (forbids(image, operand, address) || is_misaligned(instruction, operand, address)) return address;
  const Address last = address + std::max<unsigned>(operand.size, 1) - 1;
  if (forbids(image, operand, last)) return last & ~Address{0xfff};
  const bool is_bus_error = fault.signal && fault.signal->number == signals::bus;
  const bool in_file = !image.mapping_at(address)->path.empty() && image.module_at(address) == nullptr;
  if (is_bus_error && (in_file || (operand.size > 0 && address % operand.size != 0))) return address;
  return std::nullopt;
}

}  // namespace

bool is_misaligned(const Instruction& instruction, const Operand& operand, Address address) {
  if (operand.size < 16 || address % std::min<unsigned>(operand.size, 64) == 0) return false;
  const std::string_view name = instruction.mnemonic;
  // AVX asks for alignment only in its aligned moves; SSE asks for it in all but its unaligned ones.
  if (name.starts_with('v'))
    return name.starts_with("vmovap") || name.starts_with("vmovdqa") || name.starts_with("vmovnt");
  return !name.starts_with("movup") && !name.ends_with("dqu") && !contains(name, "str");
}

std::optional<BadJump> find_bad_jump(ProcessImage& image, const Fault& fault,
                                     const std::optional<Instruction>& instruction) {
  if (!fault.signal || !is_memory_fault(fault)) return std::nullopt;
  const Architecture& architecture = image.architecture();
  const Address pc = fault.registers.or_zero(architecture.pc);
  const Address sp = fault.registers.or_zero(architecture.sp);
  if (!image.is_code(pc) && fault.signal->address.value_or(pc) == pc) {
    return BadJump{.target = pc, .return_slot = sp - architecture.pointer_size};
  }
  if (!instruction || !instruction->transfers_control() || fault.signal->address) return std::nullopt;
  const auto target = instruction->operation == Operation::ret
                          ? image.word(sp)
                          : Emulator(image, fault.registers).value_of(instruction->operands[0]);
  if (!target || x86_64::is_canonical(*target)) return std::nullopt;
  return BadJump{*target, instruction, sp};
}

std::optional<BadAccess> find_bad_access(ProcessImage& image, const Fault& fault,
                                         const std::optional<Instruction>& instruction) {
  if (!fault.signal || !is_memory_fault(fault)) return std::nullopt;
  const std::optional<Address> reported =
      fault.signal->code == signals::bus_misaligned && fault.signal->number == signals::bus ? std::nullopt
                                                                                            : fault.signal->address;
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
