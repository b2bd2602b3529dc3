// Two threads deadlock on mutexes that are members of templates with long names.

#include <barrier>
#include <cstdio>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

std::barrier both_hold_one(3);

template <typename Index>
struct ShardedSessionCache {
  static inline std::mutex guard;

  template <typename Other>
  [[gnu::noinline]] static void lock_both() {
    const std::scoped_lock own(guard);
    both_hold_one.arrive_and_wait();
    const std::scoped_lock other(Other::guard);
  }
};

using ByName = ShardedSessionCache<std::map<std::string, std::vector<std::string>>>;
using ByNumber = ShardedSessionCache<std::map<long, std::vector<std::string>>>;

int main() {
  const std::jthread first([] { ByName::lock_both<ByNumber>(); });
  const std::jthread second([] { ByNumber::lock_both<ByName>(); });
  both_hold_one.arrive_and_wait();
  std::puts("ready");
  std::fflush(stdout);
}
