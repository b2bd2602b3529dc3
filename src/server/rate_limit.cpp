#include "server/rate_limit.h"

#include "server/http/exchange.h"

namespace inquest {

void RateLimit::admit(const std::string& peer) {
  using namespace std::chrono_literals;
  if (per_second_ == 0) return;
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock(mutex_);
  if (empty_at_.size() >= cleanup_size_) {
    std::erase_if(empty_at_, [&](const auto& entry) { return entry.second <= now; });
    cleanup_size_ = 2 * empty_at_.size() + 1024;
  }
  auto& empty_at = empty_at_[peer];
  const auto new_empty_at = std::max(empty_at, now) + std::chrono::nanoseconds(1s) / per_second_;
  if (new_empty_at > now + 5s)
    throw Refusal(429, fmt::format("this address may make {} requests a second", per_second_), {{"Retry-After", "1"}});
  empty_at = new_empty_at;
}

}  // namespace inquest
