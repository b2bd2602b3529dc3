#include "binary/dwarf/first_reading.h"

#include <algorithm>

#include "base/parallel.h"
#include "binary/dwarf/debug_info.h"

namespace inquest {

FirstReading::FirstReading(const std::set<Binary*>& binaries, const std::set<Binary*>& with_variables) {
  constexpr std::uint64_t min_size = 8 << 20;
  constexpr std::size_t max_threads = 4;
  std::vector<std::pair<DebugInfo*, InflatedDwarf::Region>> regions;
  for (Binary* binary : binaries) {
    DebugInfo* dwarf = binary->dwarf();
    if (dwarf == nullptr || dwarf->unread_size() < min_size) continue;
    regions.emplace_back(dwarf, InflatedDwarf::Region::main);
    if (with_variables.contains(binary)) regions.emplace_back(dwarf, InflatedDwarf::Region::location_lists);
  }
  if (regions.empty()) return;
  std::ranges::sort(regions, {},
                    [](const auto& entry) { return std::pair(entry.second, ~entry.first->unread_size()); });
  // Only the largest file is locked, so that two processes cannot wait for each other.
  lock_ = regions.front().first->lock();
  for (const auto& [dwarf, region] : regions) dwarf->reload_answers();
  for_each_in_parallel(regions.size(), max_threads,
                       [&](std::size_t index) { regions[index].first->prepare(regions[index].second); });
}

}  // namespace inquest
