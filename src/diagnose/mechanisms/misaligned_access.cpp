#include "base/text.h"
#include "diagnose/rules.h"

namespace inquest {

std::optional<Diagnosis> rules::misaligned_access(const Crash& crash) {
  // A page fault would have come with an address.
  if (!crash.access || !crash.access->computed || !crash.access->operand || !crash.instruction || !crash.fault.signal)
    return std::nullopt;
  const Address address = crash.access->address;
  const Operand& operand = *crash.access->operand;
  const bool checked =
      crash.fault.signal->number == signals::bus && crash.fault.signal->code == signals::bus_misaligned;
  if (crash.image.mapping_at(address) == nullptr ||
      (!checked && !crash.image.architecture().is_misaligned(*crash.instruction, operand, address)))
    return std::nullopt;
  if (operand.size == 0) return std::nullopt;
  const unsigned needed = std::min<unsigned>(operand.size, 64);
  Diagnosis diagnosis{.mechanism = mechanisms::misaligned_access,
                      .summary = fmt::format("{} made a {}-byte access at an address that is not aligned for it.",
                                             crash.own_function(), operand.size),
                      .evidence = {crash.describe_access() + ".",
                                   fmt::format("The memory is mapped, but the address is {} past a multiple of {}.",
                                               counted(address % needed, "byte"), needed)}};
  if (operand.base == crash.image.architecture().sp) {
    diagnosis.evidence.emplace_back("The stack itself is misaligned, so a caller broke the calling convention.");
  }
  return diagnosis;
}

}  // namespace inquest
