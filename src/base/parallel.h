#pragma once

#include <cstddef>
#include <functional>

namespace inquest {

/// Calls `work` with each number below `count`, on up to `max_threads` threads that include this one. An exception is
/// passed on once all have ended.
void for_each_in_parallel(std::size_t count, std::size_t max_threads, const std::function<void(std::size_t)>& work);

}  // namespace inquest
