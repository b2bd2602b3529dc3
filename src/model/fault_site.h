#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>

namespace inquest {

/// Where one case faulted. A population has this only for clusters with a site.
struct FaultSite {
  std::string mechanism;
  std::string site;
  std::string module;
  std::optional<int> flipped_bit;
};

/// Finds the faults of the cases whose ids have these values of `hash64`. It may leave some out.
using FaultLookup = std::function<std::map<std::uint64_t, FaultSite>(std::span<const std::uint64_t> id_hashes)>;

}  // namespace inquest
