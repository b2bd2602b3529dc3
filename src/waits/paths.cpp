#include "waits/paths.h"

#include <algorithm>

namespace inquest {

Paths follow_paths(std::span<const std::optional<std::size_t>> next) {
  Paths paths{{},
              decltype(Paths::cycle_of)(next.size()),
              std::vector<std::size_t>(next.size()),
              std::vector<bool>(next.size())};
  std::vector<bool> is_seen(next.size());
  std::vector<std::size_t> path;
  for (std::size_t start = 0; start < next.size(); ++start) {
    path.clear();
    std::optional<std::size_t> at = start;
    for (; at && !is_seen[*at]; at = next[*at]) {
      is_seen[*at] = true;
      path.push_back(*at);
    }
    if (path.empty()) continue;
    std::optional<std::size_t> cycle = at ? paths.cycle_of[*at] : std::nullopt;
    if (const auto again = std::ranges::find(path, at); again != path.end()) {
      cycle = paths.cycles.size();
      std::vector<std::size_t>& members = paths.cycles.emplace_back(again, path.end());
      std::ranges::rotate(members, std::ranges::min_element(members));
      for (const std::size_t member : members) paths.is_in_cycle[member] = true;
    }
    const std::size_t last = at ? paths.last[*at] : path.back();
    for (const std::size_t node : path) {
      paths.cycle_of[node] = cycle;
      paths.last[node] = last;
    }
  }
  return paths;
}

}  // namespace inquest
