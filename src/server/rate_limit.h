#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <unordered_map>

namespace inquest {

/// A leaky bucket for each address: `per_second` requests a second on average, in bursts of up to five seconds' worth.
class RateLimit {
 public:
  /// 0 means no limit.
  explicit RateLimit(int per_second) : per_second_(per_second) {}

  /// Counts a request, or throws a Refusal.
  void admit(const std::string& peer);

 private:
  int per_second_;
  std::mutex mutex_;
  /// When each address's bucket will be empty.
  std::unordered_map<std::string, std::chrono::steady_clock::time_point> empty_at_;
  std::size_t cleanup_size_ = 0;
};

}  // namespace inquest
