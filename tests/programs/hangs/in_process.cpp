// Hangs in one process, or is merely busy: in_process MODE.

#include <absl/synchronization/mutex.h>
#include <oneapi/tbb/rw_mutex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>

#include "../separate.h"

// clang cannot read gcc's omp.h.
extern "C" void omp_init_lock(int* lock);
extern "C" void omp_set_lock(int* lock);

std::mutex catalogue;
std::atomic<int> arrived;
volatile long counter;

/// Returns once both threads have come here.
void meet() {
  ++arrived;
  while (arrived < 2) usleep(1000);
}

SEPARATE void add_entry() {
  const std::lock_guard guard(catalogue);
  counter = counter + 1;
}

/// The helper takes something and wants the catalogue, while main has the catalogue and wants that thing.
void against_catalogue(const std::function<void()>& helper, const std::function<void()>& wanted) {
  catalogue.lock();
  std::thread other(helper);
  meet();
  wanted();
  other.join();
}

SEPARATE long load_table() {
  meet();
  add_entry();
  return counter;
}

SEPARATE long load_other_table() {
  pause();
  return counter;
}

SEPARATE long look_up(bool in_other) {
  if (in_other) {
    static const long other = load_other_table();
    return other;
  }
  static const long table = load_table();
  return table;
}

SEPARATE void start_up() {
  static std::once_flag flag;
  std::call_once(flag, load_table);
}

template <typename Take>
void in_opposite_order(const Take& take) {
  const auto work = [&](int first) {
    take(first);
    meet();
    take(1 - first);
    counter = counter + 1;
  };
  std::thread other(work, 1);
  work(0);
  other.join();
}

std::array<pthread_mutex_t, 2> ranked;
std::array<pthread_spinlock_t, 2> spinning;
std::array<std::timed_mutex, 2> patient;
std::array<sem_t, 2> permits;
std::array<int, 2> tiles;
std::array<absl::Mutex, 2> shards;
std::array<tbb::rw_mutex, 2> buckets;
std::shared_mutex routes;
std::condition_variable filled;

SEPARATE void allocate(int /*signal*/) {
  void* volatile block = std::calloc(1, 3000);
  std::free(block);
}

SEPARATE void rebuild_index() {
  for (;;) counter = counter + 1;
}

SEPARATE void take_turns(int socket) {
  const std::lock_guard guard(catalogue);
  char request = 0;
  counter = read(socket, &request, 1);
}

SEPARATE void sum_rows(std::size_t size) {
  auto* rows = static_cast<volatile unsigned char*>(alloca(size));
  rows[0] = 1;
  pause();
  counter = rows[0];
}

void make_locks() {
  pthread_mutexattr_t inherits;
  pthread_mutexattr_init(&inherits);
  pthread_mutexattr_setprotocol(&inherits, PTHREAD_PRIO_INHERIT);
  for (int i = 0; i < 2; ++i) {
    pthread_mutex_init(&ranked.at(i), &inherits);
    pthread_spin_init(&spinning.at(i), 0);
    sem_init(&permits.at(i), 0, 1);
    omp_init_lock(&tiles.at(i));
  }
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

void in_two_threads(const std::function<void()>& work) {
  std::thread other(work);
  work();
  other.join();
}

const std::map<std::string, std::function<void()>> modes = {
    {"guard",
     [] {
       // This thread is in the same function, initialising another variable.
       std::thread([] { counter = look_up(true); }).detach();
       against_catalogue([] { counter = look_up(false); }, [] { counter = look_up(false); });
     }},
    {"once", [] { against_catalogue(start_up, start_up); }},
    {"stdio",
     [] { against_catalogue([] { flockfile(stderr), counter = load_table(); }, [] { std::fputs("late", stderr); }); }},
    {"inheritance", [] { in_opposite_order([](int i) { counter = pthread_mutex_lock(&ranked.at(i)); }); }},
    {"upgrade", [] { routes.lock_shared(), routes.lock(); }},
    {"handler",
     [] {
       std::thread(pause).detach();
       std::signal(SIGVTALRM, allocate);
       const itimerval often{{0, 100}, {0, 100}};
       setitimer(ITIMER_VIRTUAL, &often, nullptr);
       for (;;) allocate(0);
     }},
    {"spin", [] { in_opposite_order([](int i) { counter = pthread_spin_lock(&spinning.at(i)); }); }},
    {"semaphore", [] { in_opposite_order([](int i) { counter = sem_wait(&permits.at(i)); }); }},
    {"openmp", [] { in_opposite_order([](int i) { omp_set_lock(&tiles.at(i)), counter = i; }); }},
    {"abseil", [] { in_opposite_order([](int i) { shards.at(i).Lock(), counter = i; }); }},
    {"tbb", [] { in_opposite_order([](int i) { buckets.at(i).lock(); }); }},
    {"timed",
     [] {
       in_opposite_order([](int i) {
         while (!patient.at(i).try_lock_for(std::chrono::minutes(1))) counter = i;
       });
     }},
    {"asleep-with-lock",
     [] {
       against_catalogue([] { counter = load_table(); },
                         [] {
                           std::mutex own;
                           std::unique_lock lock(own);
                           filled.wait(lock, [] { return counter < 0; });
                         });
     }},
    {"busy-with-lock", [] { against_catalogue([] { counter = load_table(); }, rebuild_index); }},
    {"not-all-blocked",
     [] {
       std::thread([] { sleep(1000); }).detach();
       in_opposite_order([](int i) { shards.at(i).Lock(), counter = i; });
     }},
    {"healthy-mutex",
     [] {
       in_two_threads([] {
         for (;;) add_entry(), catalogue.lock(), usleep(5000), catalogue.unlock();
       });
     }},
    {"healthy-spin",
     [] {
       in_two_threads([] {
         for (;;) pthread_spin_lock(spinning.data()), pthread_spin_unlock(spinning.data());
       });
     }},
    {"healthy-semaphores",
     [] {
       in_two_threads([] {
         for (const int own = arrived++;;) sem_wait(&permits.at(own)), sem_post(&permits.at(1 - own));
       });
     }},
    {"healthy-leader", [] { in_two_threads([] { take_turns(STDIN_FILENO); }); }},
    {"healthy-follower",
     [] {
       std::thread(take_turns, STDIN_FILENO).detach();
       while (catalogue.try_lock()) {
         catalogue.unlock();
         usleep(1000);
       }
       take_turns(STDIN_FILENO);
       counter = 0;
     }},
    {"large-stack",
     [] {
       pthread_attr_t large;
       pthread_attr_init(&large);
       pthread_attr_setstacksize(&large, 400 << 20);
       pthread_setattr_default_np(&large);
       std::thread(sum_rows, 300 << 20).detach();
       sum_rows(5 << 20);
       counter = 0;
     }},
};

int main(int argc, char** argv) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  make_locks();
  if (argc == 2) modes.at(argv[1])();
  return 0;
}
