#include "runtime/waiting/library_waits.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "signature/function_name.h"
#include "signature/parallel_calls.h"
#include "signature/wait_functions.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

using enum Wait::Kind;

constexpr std::string_view allocator_functions =
    "malloc calloc realloc free cfree memalign posix_memalign aligned_alloc malloc_trim fork int_malloc int_free* "
    "int_realloc operator*new* operator*delete*";
constexpr std::string_view time_functions = "localtime* gmtime* mktime ctime* strftime* tzset* tz_convert syslog";

struct WaitingFunctions {
  Wait::Kind kind;
  std::string_view label;
  bool is_foreign;
  std::string_view patterns;
};

// The first row that matches wins, so one library's lock comes before the lock that it is built on. Leading underscores
// are ignored.
constexpr auto waiting_functions = std::to_array<WaitingFunctions>({
    {guard, "", true, "cxa_guard_acquire"},
    {condition, "", true, "absl::*CondVar::* absl::*Mutex::Await* absl::*Notification::* std::*::Condvar*"},
    {ownerless_lock, "Abseil mutex", true, "absl::*Mutex::*Lock*"},
    {ownerless_lock, "OpenMP lock", true, "omp_set_lock* omp_set_nest_lock* gomp_set_*lock*"},
    {ownerless_lock, "OpenMP critical section", true, "GOMP_critical* kmpc_critical*"},
    {barrier, "OpenMP barrier", true, "GOMP_barrier* GOMP_parallel* GOMP_loop_end GOMP_sections_end kmpc_barrier"},
    {spin_lock, "TBB spin mutex", true, "tbb::*::spin_*mutex::lock*"},
    {ownerless_lock, "TBB mutex", true, "tbb::*mutex::lock*"},
    {future, "TBB task group", true, "tbb::*::task_group*::wait tbb::detail::r1::wait tbb::*::execute_and_wait"},
    {ownerless_lock, "Rust Mutex", true, "*std::sys::*Mutex*::lock_contended parking_lot::raw_mutex::*"},
    {ownerless_lock, "Rust RwLock", true, "*std::sys::*RwLock*_contended parking_lot::raw_rwlock::*"},
    {ownerless_lock, "Java monitor", true, "ObjectMonitor::Enter* ObjectMonitor::enter*"},
    {future, "", true, "std::__atomic_futex_unsigned_base::*"},
    {spin_lock, "", true, "pthread_spin_lock"},
    {barrier, "", true, "pthread_barrier_wait"},
    {ownerless_lock, "semaphore", true, "sem_wait sem_timedwait sem_clockwait new_sem_wait*"},
    {condition, "", false, "pthread_cond_*wait* std::condition_variable::*"},
    {mutex, "", false, "pthread_mutex_*lock*"},
    {join, "", false, "pthread_join pthread_*join_*"},
    {once, "", false, "pthread_once*"},
    {malloc, "", false, allocator_functions},
    {libc_lock, "", false, "lll_lock_wait_private"},
    {libc_lock, "", false, time_functions},
});

bool is_among(std::string_view patterns, std::string_view name) {
  return matches_any(patterns, name.substr(std::min(name.find_first_not_of('_'), name.size())));
}

}  // namespace

std::optional<LibraryWait> library_wait_of(ProcessImage& image, const ParkedThread& thread) {
  const std::vector<Frame>& frames = *thread.frames;
  std::vector<std::string> names;
  LibraryWait wait;
  for (std::size_t i = 0; i < frames.size() && !frames[i].is_interpreted(); ++i) {
    const std::size_t machine = machine_frame_index(frames, i);
    if (machine >= thread.stack.frames.size() || thread.stack.frames[machine].is_signal_trampoline) break;
    if (i > 0 && frames[i].module != frames[i - 1].module) {
      names.push_back(called_name(image, thread.stack.frames[machine]));
      // Of the C library's functions, only the one that was called from outside it takes an internal lock.
      if (wait.caller == 0) std::tie(wait.caller, wait.entry) = std::pair(machine, names.back());
    }
    if (!is_waiting_library(frames[i])) break;
    names.emplace_back(public_name(bare_name(frames[i].function)));
    if (!frames[i].inlined && is_among("absl::*Mutex::Lock absl::*Mutex::ReaderLock tbb::*mutex::lock", names.back()))
      wait.method = machine;
  }
  for (const WaitingFunctions& row : waiting_functions) {
    if (std::ranges::none_of(names, [&](const std::string& name) { return is_among(row.patterns, name); })) continue;
    wait.kind = row.kind;
    wait.label = row.label;
    wait.is_foreign = row.is_foreign;
    return wait;
  }
  return std::nullopt;
}

bool share_a_lock(std::string_view function, std::string_view other) {
  const auto both_in = [&](std::string_view group) { return is_among(group, function) && is_among(group, other); };
  return !function.empty() && (function == other || both_in(allocator_functions) || both_in(time_functions));
}

}  // namespace inquest
