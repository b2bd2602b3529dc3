#include "waits/deadlocks.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace inquest {

std::vector<Deadlock> find_deadlocks(const std::vector<Wait>& waits) {
  std::map<ThreadId, const Wait*> edges;
  for (const Wait& wait : waits) {
    if (wait.holder == Wait::Holder::thread && !wait.timed) edges[wait.thread] = &wait;
  }
  // A thread waits for one other, so each path either ends or runs into one cycle.
  constexpr std::size_t on_path = SIZE_MAX, ends = SIZE_MAX - 1;
  std::unordered_map<ThreadId, std::size_t> leads_to;
  std::vector<Deadlock> deadlocks;
  for (const auto& [start, first_edge] : edges) {
    std::vector<ThreadId> path;
    ThreadId at = start;
    for (; edges.contains(at) && leads_to.try_emplace(at, on_path).second; at = edges.at(at)->owner) path.push_back(at);
    std::size_t outcome = leads_to.contains(at) ? leads_to[at] : ends;
    auto queue_end = path.end();
    if (outcome == on_path) {
      outcome = deadlocks.size();
      queue_end = std::find(path.begin(), path.end(), at);
      std::rotate(queue_end, std::min_element(queue_end, path.end()), path.end());
      Deadlock& deadlock = deadlocks.emplace_back();
      for (auto member = queue_end; member != path.end(); ++member) deadlock.cycle.push_back(*edges.at(*member));
    }
    for (const ThreadId thread : path) leads_to[thread] = outcome;
    if (outcome != ends) deadlocks[outcome].queued.insert(deadlocks[outcome].queued.end(), path.begin(), queue_end);
  }
  for (Deadlock& deadlock : deadlocks) std::sort(deadlock.queued.begin(), deadlock.queued.end());
  return deadlocks;
}

}  // namespace inquest
