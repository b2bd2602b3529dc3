// A small query service that crashes on request: service BUG ROUTE HANDLER.
// ROUTE picks one of many call paths to the same bug. HANDLER is none, reraise, trace or gcore.

#include <execinfo.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>
#include <thread>

#include "unwind_race.h"

#define SEPARATE __attribute__((noipa))

namespace {

std::string bug;
volatile bool cpu_miscomputes = false;
volatile long sink = 0;

/// Stands in for the faulty CPU: the stack pointer ends up 8 bytes low, in whichever function is running.
#define MAY_MISCOMPUTE() \
  if (cpu_miscomputes) asm volatile("sub $8, %%rsp" ::: "memory")

}  // namespace

SEPARATE long checksum(long value) {
  return value * 31 + sink;
}

struct Document {
  long id;
  long version;
  Document* parent;

  SEPARATE long parent_version() const { return parent->version; }
};

struct Session {
  long requests;
  void (*on_close)(long);

  SEPARATE void close() {
    on_close(requests);
    requests = 0;
  }
};

struct Header {
  /// Clears as many bytes as the client asked for.
  SEPARATE static long parse(std::size_t length) {
    std::array<char, 16> name;
    char* volatile start = name.data();
    std::memset(start, 0, length);
    return checksum(start[0]) + 1;
  }
};

struct Quota {
  SEPARATE static void charge(long remaining) { assert(remaining >= 0); }
};

struct Planner {
  SEPARATE static void reject(long query) {
    *static_cast<volatile char*>(alloca(unwind_race::throw_depth())) = 0;
    throw std::invalid_argument("unknown column " + std::to_string(query % 7));
  }

  SEPARATE static void serve_bad_queries() {
    unwind_race::start();
    for (long query = 0;; ++query) {
      try {
        reject(query);
      } catch (const std::invalid_argument&) {
        sink = query;
      }
    }
  }
};

struct Index {
  SEPARATE static long merge(long left, long right) {
    const long result = checksum(left) + checksum(right);
    MAY_MISCOMPUTE();
    return result;
  }
  SEPARATE static long compact(long level, long width) {
    const long result = checksum(level) * checksum(width) + level;
    MAY_MISCOMPUTE();
    return result;
  }
};

SEPARATE void execute(long route) {
  if (bug == "null-parent") sink = Document{1, 2, nullptr}.parent_version();
  if (bug == "null-callback") Session{3, nullptr}.close();
  if (bug == "long-header") sink = Header::parse(48);
  if (bug == "over-quota") Quota::charge(-1);
  if (bug == "bad-query") Planner::reject(route);
  if (bug == "unwind-race") Planner::serve_bad_queries();
  cpu_miscomputes = bug == "bad-cpu";
  sink = route % 2 == 0 ? Index::merge(route, 2) : Index::compact(route, 3);
}

SEPARATE void dispatch(long route, int depth);

#define LAYER(name)                           \
  SEPARATE void name(long route, int depth) { \
    dispatch(route / 5, depth - 1);           \
    sink = checksum(route);                   \
  }
LAYER(scan_shard)
LAYER(join_tables)
LAYER(replay_log)
LAYER(warm_cache)
LAYER(apply_filter)

void dispatch(long route, int depth) {
  constexpr std::array layers = {scan_shard, join_tables, replay_log, warm_cache, apply_filter};
  if (depth == 0) {
    execute(route);
  } else {
    layers.at(route % 5)(route, depth);
  }
  sink = depth;
}

namespace {

void log_and_reraise(int signal) {
  std::signal(signal, SIG_DFL);
  raise(signal);
}

void print_trace(int signal) {
  std::signal(signal, SIG_DFL);
  const char* release = std::getenv("SERVICE_RELEASE");
  dprintf(STDERR_FILENO, "service version %s caught signal %d\n", release != nullptr ? release : "0", signal);
  std::array<void*, 64> frames{};
  backtrace_symbols_fd(frames.data(), backtrace(frames.data(), frames.size()), STDERR_FILENO);
  raise(signal);
}

/// For machines that send cores elsewhere: the dying process has gdb dump it into the current folder.
void dump_with_gcore(int /*signal*/) {
  const std::string pid = std::to_string(getpid());
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  const pid_t child = _Fork();
  if (child == 0) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    execlp("gdb", "gdb", "-nx", "-batch", "-readnever", "-iex", "set auto-solib-add off", "-p", pid.c_str(), "-ex",
           "gcore core", nullptr);
    _exit(1);
  }
  waitpid(child, nullptr, 0);
  _exit(1);
}

void install_crash_handler(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_NODEFER;
  sigaddset(&action.sa_mask, unwind_race::tick_signal);
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT}) sigaction(signal, &action, nullptr);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): one of the bugs is an uncaught exception
int main(int argc, char** argv) {
  if (argc != 4) return 2;
  bug = argv[1];
  const long route = std::strtol(argv[2], nullptr, 10);
  if (std::strcmp(argv[3], "reraise") == 0) install_crash_handler(log_and_reraise);
  if (std::strcmp(argv[3], "trace") == 0) install_crash_handler(print_trace);
  if (std::strcmp(argv[3], "gcore") == 0) install_crash_handler(dump_with_gcore);

  pthread_attr_t small_stack;
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, 1 << 16);
  pthread_setattr_default_np(&small_stack);
  for (int i = 0; i < 3; ++i) std::thread(pause).detach();
  dispatch(route, 1 + static_cast<int>(route % 3));
  return 0;
}
