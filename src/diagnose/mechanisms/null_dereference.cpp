#include "base/text.h"
#include "diagnose/regions.h"
#include "diagnose/rules.h"

namespace inquest {

std::optional<Diagnosis> rules::null_dereference(const Crash& crash) {
  if (!crash.access) return std::nullopt;
  const Address address = crash.access->address;
  const auto& operand = crash.access->operand;
  constexpr Address page = 4096;
  constexpr Address max_object_size = 16 << 20;
  const Address below_zero = crash.image.architecture().wrapped(-address);
  // A large array or structure, or container_of(), puts the address far from a null base.
  // Inside a module, though, the displacement is a table's address and the register is an index.
  const bool null_base = operand && crash.fault.registers.get(operand->base) == 0U &&
                         (address < max_object_size || below_zero < page) && crash.image.module_at(address) == nullptr;
  const bool null_index = operand && operand->scale == 1 && crash.fault.registers.get(operand->index) == 0U;
  if (address >= page && !null_base) {
    // Further out, a pointer register that is not null holds a stray small number rather than null plus an offset.
    const bool has_pointer = crash.pointer_register() != no_register && !null_index;
    if (!operand || address >= null_region_end || (has_pointer && crash.pointer() >= page)) return std::nullopt;
  }
  return Diagnosis{
      .mechanism = mechanisms::null_dereference,
      .confidence = address < page || (null_base && address < null_region_end) ? Confidence::high : Confidence::medium,
      .summary = fmt::format("{} {} through a null pointer.", crash.own_function(),
                             !operand              ? "accessed memory"
                             : operand->is_written ? "wrote"
                                                   : "read"),
      .evidence = {crash.describe_access() + "."}};
}

}  // namespace inquest
