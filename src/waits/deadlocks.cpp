#include "waits/deadlocks.h"

#include <algorithm>

namespace inquest {

std::vector<Deadlock> find_deadlocks(std::vector<Wait> waits) {
  std::erase_if(waits, [](const Wait& wait) { return wait.holder != Wait::Holder::thread || wait.timed; });
  std::ranges::sort(waits, {}, &Wait::thread);
  std::vector<std::optional<std::size_t>> next;
  for (const Wait& wait : waits) {
    const auto owner = std::ranges::lower_bound(waits, wait.owner, {}, &Wait::thread);
    const bool waits_too = owner != waits.end() && owner->thread == wait.owner;
    next.push_back(waits_too ? std::optional<std::size_t>(owner - waits.begin()) : std::nullopt);
  }
  return deadlocks_of(waits, follow_paths(next));
}

std::vector<Deadlock> deadlocks_of(const std::vector<Wait>& waits, const Paths& paths) {
  std::vector<Deadlock> deadlocks;
  for (const std::vector<std::size_t>& cycle : paths.cycles) {
    Deadlock& deadlock = deadlocks.emplace_back(Deadlock{waits[cycle.front()].source});
    for (const std::size_t member : cycle) deadlock.cycle.push_back(waits[member]);
  }
  for (std::size_t node = 0; node < waits.size(); ++node) {
    if (const auto cycle = paths.cycle_of[node]; cycle && !paths.is_in_cycle[node])
      deadlocks[*cycle].queued.push_back(waits[node].thread);
  }
  return deadlocks;
}

}  // namespace inquest
