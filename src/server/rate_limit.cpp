#include "server/rate_limit.h"

#include "server/http/exchange.h"

namespace inquest {

void RateLimit::admit(const std::string& peer) {
  using namespace std::chrono_literals;
  if (per_second_ == 0) return;
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock(mutex_);
  if (paid_off_.size() >= tidy_at_) {
    std::erase_if(paid_off_, [&](const auto& entry) { return entry.second <= now; });
    tidy_at_ = 2 * paid_off_.size() + 1024;
  }
  auto& paid_off = paid_off_[peer];
  const auto with_this = std::max(paid_off, now) + std::chrono::nanoseconds(1s) / per_second_;
  if (with_this > now + 5s)
    throw Refusal(429, fmt::format("this address may make {} requests a second", per_second_), {{"Retry-After", "1"}});
  paid_off = with_this;
}

}  // namespace inquest
