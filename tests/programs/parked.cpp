// Parks its threads in one way, prints "ready" with the ids that matter, and waits: parked MODE [THREADS].

#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>

#include "fatal_handlers.h"
#include "separate.h"

std::array<std::mutex, 3> accounts;
std::shared_mutex catalogue;
std::array<std::atomic<int>, 3> ids;
std::atomic<int> holding;
volatile long sink;

SEPARATE void park() {
  for (;;) pause();
}

template <int Chain, typename Tag>
SEPARATE void chain() {
  park();
  sink = Chain;
}

template <int... Chains>
void start_chains(int threads, std::integer_sequence<int, Chains...> /*unused*/) {
  const std::array chains = {chain<Chains, long>...};
  for (int i = 0; i < threads; ++i) std::thread(chains.at(i % chains.size())).detach();
}

SEPARATE void two_call_sites(bool first) {
  if (first) {
    park();
    sink = 1;
  }
  park();
  sink = 2;
}

/// Each of `members` threads takes its first lock before any asks for its second.
void meet(int member, int members) {
  ids.at(member) = gettid();
  for (++holding; holding < members;) usleep(1000);
}

SEPARATE void transfer(int from) {
  const std::lock_guard first(accounts.at(from));
  meet(from, 3);
  const std::lock_guard second(accounts.at((from + 1) % 3));
}

SEPARATE void audit() {
  const std::lock_guard lock(accounts[1]);
}

SEPARATE void hold_account() {
  accounts[1].lock();
  meet(0, 1);
  park();
}

SEPARATE void rewrite_catalogue() {
  const std::lock_guard lock(catalogue);
  meet(0, 3);
  audit();
}

SEPARATE void browse() {
  meet(2, 3);
  const std::shared_lock lock(catalogue);
}

SEPARATE void supervise() {
  const std::lock_guard lock(accounts[1]);
  std::thread child(browse);
  meet(1, 3);
  child.join();
}

namespace {

__attribute__((noinline)) void avoid_constraint(const char* text) {
  park();
  sink = text == nullptr ? 0 : 1;
}

/// Prints the longest gap between beats each time it is sent a line.
void beat() {
  static std::atomic<double> longest;
  std::thread([] {
    while (std::getchar() != EOF) {
      std::printf("%f\n", longest.exchange(0));
      std::fflush(stdout);
    }
  }).detach();
  for (auto last = std::chrono::steady_clock::now();;) {
    usleep(1000);
    const auto now = std::chrono::steady_clock::now();
    longest = std::max<double>(longest, std::chrono::duration<double>(now - last).count());
    last = now;
  }
}

/// The parent of a vfork sleeps uninterruptibly until the child ends, which here is when standard input closes.
void sleep_uninterruptibly() {
  char byte = 0;
  ids[0] = gettid();
  if (vfork() == 0) _exit(static_cast<int>(read(0, &byte, 1)));  // NOLINT(bugprone-unsafe-functions)
}

void start(const std::string& mode) {
  const auto spawn = [](auto... arguments) { std::thread(arguments...).detach(); };
  const auto queue = [&](int count) {
    while (holding < count) usleep(1000);
    for (int i = 0; i < 4; ++i) spawn(audit);
  };
  if (mode == "deadlock" || mode == "deadlock-with-handler") {
    for (int i = 0; i < 3; ++i) spawn(transfer, i);
    queue(3);
  } else if (mode == "contended") {
    spawn(hold_account);
    queue(1);
  } else if (mode == "orphan") {
    std::thread([] {
      accounts[1].lock();
      meet(0, 1);
    }).join();
    queue(1);
  } else if (mode == "mixed-cycle") {
    spawn(rewrite_catalogue);
    spawn(supervise);
  } else if (mode == "read-held") {
    catalogue.lock_shared();
    for (int i = 0; i < 2; ++i) spawn([] { catalogue.lock(); });
  } else if (mode == "call-sites") {
    for (const bool first : {true, false}) spawn(two_call_sites, first);
  } else if (mode == "names") {
    spawn(avoid_constraint, "Thread 9 at noon from x");
    spawn(avoid_constraint, "a) at b.c:1\n#3 (");
    spawn(chain<7, std::pair<int, long>>);
    spawn([] {
      park();
      sink = 1;
    });
  } else if (mode == "heartbeat") {
    spawn(beat);
  } else if (mode == "uninterruptible") {
    spawn(sleep_uninterruptibly);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  pthread_attr_t small_stack;
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, 1 << 16);
  pthread_setattr_default_np(&small_stack);
  if (std::string(argv[1]) == "deadlock-with-handler") install_fatal_handler("reraise");
  start(argv[1]);
  // With the main thread, that makes 27 distinct stacks.
  if (argc > 2)
    start_chains(static_cast<int>(std::strtol(argv[2], nullptr, 10)) - 1, std::make_integer_sequence<int, 26>());
  usleep(100'000);
  std::printf("ready %d %d %d\n", ids[0].load(), ids[1].load(), ids[2].load());
  std::fflush(stdout);
  park();
}
