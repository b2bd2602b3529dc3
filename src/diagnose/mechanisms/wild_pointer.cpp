#include <algorithm>

#include "base/text.h"
#include "diagnose/regions.h"
#include "diagnose/rules.h"

namespace inquest {
namespace {

/// The mapping that ends a little before the address, if the same access would have succeeded there.
const Mapping* overrun_mapping(const ProcessImage& image, const BadAccess& access) {
  constexpr std::uint64_t reach = 4096;
  if (!image.process().mappings_are_complete) return nullptr;
  const Mapping* own = image.mapping_at(access.address);
  const bool is_write = access.operand ? access.operand->is_written : own != nullptr && own->allows(may_read);
  const auto& mappings = image.process().mappings;
  const auto found = std::ranges::find_if(mappings, [&](const Mapping& mapping) {
    return mapping.allows(is_write ? may_write : may_read) && access.address - mapping.end < reach;
  });
  return found != mappings.end() ? &*found : nullptr;
}

}  // namespace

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
  if (const Mapping* mapping = overrun_mapping(crash.image, *crash.access)) {
    diagnosis.evidence.push_back(fmt::format("That is {} past the end of the mapping at {}, as after an overrun.",
                                             counted(address - mapping->end, "byte"), hex(mapping->start)));
  }
  if (!operand)
    diagnosis.evidence.emplace_back(
        "The instruction could not be examined, so where the pointer came from is unknown.");
  return diagnosis;
}

}  // namespace inquest
