#pragma once

#include <string>
#include <vector>

#include "world.h"

namespace inquest::simulator {

std::vector<std::string> scenario_names();
World make_world(const std::string& scenario, std::uint64_t seed);
/// 5,000 hosts with 80 modules each, and 2,000 clusters, of which a few have a cause.
World make_large_world(std::uint64_t seed, std::size_t cases);

}  // namespace inquest::simulator
