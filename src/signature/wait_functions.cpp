#include "signature/wait_functions.h"

#include <array>
#include <vector>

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
        "*std::sys::*::lock_contended mutex_lock* rwsem_down_*"},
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

}  // namespace

bool matches_any(std::string_view patterns, std::string_view name) {
  return std::ranges::any_of(split_words(patterns),
                             [&](std::string_view pattern) { return matches_wildcards(pattern, name); });
}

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

}  // namespace inquest
