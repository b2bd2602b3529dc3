#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace inquest {

/// Where the paths lead in a graph whose nodes each have at most one successor.
struct Paths {
  /// Each starts at its lowest node.
  std::vector<std::vector<std::size_t>> cycles;
  /// For each node: the cycle that it is in or runs into, or else the last node of its path.
  std::vector<std::optional<std::size_t>> cycle_of;
  std::vector<std::size_t> last;
  std::vector<bool> is_in_cycle;
};

Paths follow_paths(std::span<const std::optional<std::size_t>> next);

}  // namespace inquest
