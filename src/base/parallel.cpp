#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace inquest {

void for_each_in_parallel(std::size_t count, std::size_t max_threads, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t mine = next++; mine < count; mine = next++) work(mine);
  };
  std::vector<std::future<void>> helpers;
  // A helper is deferred if no thread can be started.
  while (helpers.size() + 1 < std::min({count, max_threads, std::size_t{std::thread::hardware_concurrency()}}))
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, take_turns));
  take_turns();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace inquest
