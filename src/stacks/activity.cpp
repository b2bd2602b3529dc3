#include "stacks/activity.h"

#include <algorithm>

#include "base/text.h"

namespace inquest {
namespace {

struct WaitFunctions {
  Activity activity;
  std::string_view patterns;
};

// `unknown` marks low-level helpers, whose callers decide the activity. Leading underscores and dots are ignored.
constexpr std::array wait_functions = {
    WaitFunctions{
        Activity::lock,
        "lll_lock_wait* lll_mutex_lock* lll_*lock_elision lll_timedlock_wait lll_robust_lock_wait futex_lock_pi* "
        "L_lock_* L_mutex_lock_* "
        "pthread_mutex_*lock* pthread_rwlock_*lock* gthread_mutex_lock glibcxx_rwlock_*lock std::mutex::lock "
        "psynch_mutexwait psynch_rw_* "
        "Rtl*EnterCriticalSection* RtlpWaitOnCriticalSection RtlAcquireSRWLock* parking_lot::raw_*lock*_slow "
        "g_mutex_lock* "
        "std::sys::*::lock_contended"},
    WaitFunctions{Activity::join,
                  "pthread_join pthread_clockjoin_ex pthread_timedjoin_ex std::thread::join waitpid wait4 waitid"},
    WaitFunctions{
        Activity::condition,
        "pthread_cond_*wait* sem_*wait* do_futex_wait* psynch_cvwait semaphore_*wait_trap workq_kernreturn "
        "g_cond_wait* "
        "std::condition_variable::* std::__atomic_futex* std::thread::park* parking_lot::condvar* NtWaitFor*Object* "
        "ZwWaitFor*Object* NtWaitForWork* ZwWaitForWork* *SleepConditionVariable*"},
    WaitFunctions{
        Activity::io,
        "read read_nocancel readv pread* write write_nocancel writev pwrite* recv recvfrom recvmsg recvmmsg send "
        "sendto sendmsg accept accept4 connect "
        "poll ppoll select pselect* epoll_*wait* kevent* fsync fdatasync io_getevents io_uring_enter ioctl open "
        "open64 flock mach_msg_trap "
        "Nt*File Zw*File NtRemoveIoCompletion* NtUserGetMessage"},
    WaitFunctions{Activity::sleep,
                  "*nanosleep* sleep usleep pause sigwait* sigtimedwait sigsuspend do_sigwait* semwait_signal "
                  "NtDelayExecution ZwDelayExecution"},
    WaitFunctions{Activity::unknown,
                  "syscall syscall_cancel* internal_syscall_cancel kernel_vsyscall futex_* *::futex_wait "
                  "NtWaitForAlertByThreadId RtlpWaitOnAddress* "
                  "ulock_wait* parking_lot_core::*"},
};

std::optional<Activity> activity_of(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of("_."), name.size()));
  if (name.starts_with("GI_")) return activity_of(name.substr(3));
  static const auto patterns = [] {
    std::vector<std::pair<std::string_view, Activity>> all;
    for (const WaitFunctions& group : wait_functions) {
      for (const std::string_view pattern : split_words(group.patterns)) all.emplace_back(pattern, group.activity);
    }
    return all;
  }();
  for (const auto& [pattern, activity] : patterns) {
    if (matches_wildcards(pattern, name)) return activity;
  }
  return std::nullopt;
}

/// "MPI_Barrier" for PMPI_Barrier and for Fortran's mpi_barrier_; otherwise empty.
std::string mpi_call_named(std::string_view function) {
  std::string name = to_lower(function.substr(function.starts_with('P') || function.starts_with('p') ? 1 : 0));
  const bool is_binding = contains(function, "MPI_") || name.ends_with('_');
  if (!name.starts_with("mpi_") || !is_binding || name.size() < 6 || contains(name, "::")) return {};
  name.erase(name.find_last_not_of('_') + 1);
  return name.size() > 4 ? "MPI_" + std::string(1, static_cast<char>(std::toupper(name[4]))) + name.substr(5) : "";
}

}  // namespace

bool is_lock_function(std::string_view name) {
  return activity_of(name) == Activity::lock;
}

ThreadActivity what_is_it_doing(const ThreadTable& table, StackId stack) {
  const std::vector<FrameId>& frames = table.stack(stack);
  for (std::size_t i = frames.size(); i-- > 0;) {
    std::string call = mpi_call_named(table.frame(frames[i]).plain_name);
    if (!call.empty()) return {Activity::mpi, std::move(call), i + 1};
  }
  ThreadActivity doing;
  for (const FrameId id : frames) {
    const std::string& name = table.frame(id).plain_name;
    const auto activity = name.empty() ? Activity::unknown : activity_of(name);
    if (!activity) break;
    if (doing.activity == Activity::unknown) doing.activity = *activity;
    ++doing.own_start;
  }
  // Only the slow path of a lock function waits; a thread whose top frame is the function itself is running.
  const bool on_fast_path =
      doing.activity == Activity::lock && matches_wildcards("pthread_mutex_*", table.frame(frames.front()).plain_name);
  if (on_fast_path || (doing.own_start == 0 && !frames.empty())) doing.activity = Activity::running;
  return doing;
}

}  // namespace inquest
