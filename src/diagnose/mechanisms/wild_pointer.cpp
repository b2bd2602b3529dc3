#include "base/text.h"
#include "diagnose/regions.h"
#include "diagnose/rules.h"

namespace inquest {

std::optional<Diagnosis> rules::wild_pointer(const Crash& crash) {
  if (!crash.access) return std::nullopt;
  const Address address = crash.access->address;
  const auto& operand = crash.access->operand;
  Diagnosis diagnosis{.mechanism = mechanisms::wild_pointer,
                      .confidence = Confidence::medium,
                      .summary = fmt::format("{} {} {}, which is {}.", crash.own_function(),
                                             !operand              ? "touched"
                                             : operand->is_written ? "wrote to"
                                                                   : "read",
                                             hex(address), describe_address(crash.image, address)),
                      .evidence = {crash.describe_access() + "."}};
  if (crash.signal_number() == signals::segv && crash.fault.signal &&
      crash.fault.signal->code == signals::segv_wrong_tag) {
    diagnosis.evidence.emplace_back("The pointer's tag is not the memory's, as after an overrun or a use after free.");
  }
  constexpr std::uint64_t overrun_reach = 4096;
  for (const Mapping& mapping : crash.image.process().mappings) {
    if (!crash.image.process().mappings_are_complete || mapping.permissions == 0 ||
        address - mapping.end >= overrun_reach)
      continue;
    diagnosis.evidence.push_back(fmt::format("That is {} past the end of the mapping at {}, as after an overrun.",
                                             counted(address - mapping.end, "byte"), hex(mapping.start)));
  }
  if (!operand)
    diagnosis.evidence.emplace_back(
        "The instruction could not be examined, so where the pointer came from is unknown.");
  return diagnosis;
}

}  // namespace inquest
