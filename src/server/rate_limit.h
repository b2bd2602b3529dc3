#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <unordered_map>

namespace inquest {

/// Lets each address make so many requests a second on average, and five seconds' worth at once.
class RateLimit {
 public:
  /// 0 is no limit.
  explicit RateLimit(int per_second) : per_second_(per_second) {}

  /// Counts a request, or throws a Refusal.
  void admit(const std::string& peer);

 private:
  int per_second_;
  std::mutex mutex_;
  /// When each address will have paid off its requests so far.
  std::unordered_map<std::string, std::chrono::steady_clock::time_point> paid_off_;
  std::size_t tidy_at_ = 0;
};

}  // namespace inquest
