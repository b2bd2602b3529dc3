#include "dump/live/kernel_waits.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <algorithm>
#include <cerrno>

#include "arch/architecture.h"
#include "base/scanner.h"
#include "base/text.h"
#include "dump/live/proc.h"

namespace inquest {
namespace {

bool is_one_of(std::uint64_t number, std::initializer_list<long> calls) {
  return std::ranges::count(calls, static_cast<long>(number)) > 0;
}

bool is_open_for(ThreadId pid, std::int64_t descriptor, bool writing) {
  const std::string info = read_proc(pid, fmt::format("fdinfo/{}", descriptor));
  Scanner text(info);
  // The flags are in octal, and the last digit is the mode.
  const std::string_view flags = text.skip_past("flags:") && text.skip_spaces() ? text.digits() : "";
  return flags.empty() || ((flags.back() - '0') & O_ACCMODE) != (writing ? O_RDONLY : O_WRONLY);
}

}  // namespace

Activity activity_of_system_call(const Architecture& architecture, const Registers& registers) {
  const std::uint64_t number = registers.or_zero(architecture.system_calls.number);
#ifdef SYS_pause
  if (number == SYS_pause) return Activity::sleep;
#endif
  if (is_one_of(number,
                {SYS_nanosleep, SYS_clock_nanosleep, SYS_rt_sigtimedwait, SYS_rt_sigsuspend, SYS_restart_syscall}))
    return Activity::sleep;
  if (is_one_of(number, {SYS_wait4, SYS_waitid})) return Activity::join;
  return number == SYS_futex ? Activity::condition : Activity::io;
}

bool was_cut_short(const Architecture& architecture, const Registers& registers) {
  const SystemCallConvention& calls = architecture.system_calls;
  return calls.result != calls.arguments[0] && is_one_of(registers.or_zero(calls.number), {SYS_write, SYS_sendto}) &&
         registers.or_zero(calls.result) < registers.or_zero(calls.arguments[2]);
}

void KernelWaits::find_holders(const std::string& link, std::optional<bool> as_writers, Wait& wait) {
  if (!open_files_) {
    open_files_.emplace();
    for (const ThreadId pid : list_processes()) {
      for (const std::int64_t descriptor : numbers_in_folder(fmt::format("/proc/{}/fd", pid))) {
        std::string target = read_proc_link(pid, fmt::format("fd/{}", descriptor));
        if (target.starts_with("pipe:") || target.starts_with("socket:"))
          open_files_->emplace(std::move(target), OpenFile{pid, descriptor});
      }
    }
  }
  const auto [first, last] = open_files_->equal_range(link);
  for (auto entry = first; entry != last; ++entry) {
    const auto [pid, descriptor] = entry->second;
    if (std::ranges::count(wait.processes, pid) == 0 && (!as_writers || is_open_for(pid, descriptor, *as_writers)))
      wait.processes.push_back(pid);
  }
  if (!wait.processes.empty()) wait.holder = Wait::Holder::processes;
}

const SocketPeer* KernelWaits::tcp_peer(ThreadId pid, std::uint64_t inode) {
  const auto [table, is_new] = tcp_by_namespace_.try_emplace(read_proc_link(pid, "ns/net"));
  if (is_new) table->second = tcp_peers(pid);
  const auto found = table->second.find(inode);
  return found != table->second.end() ? &found->second : nullptr;
}

std::optional<Wait> KernelWaits::transfer(ThreadId pid, std::int64_t descriptor, bool is_write) {
  const auto [known, is_new] = transfers_.try_emplace({pid, descriptor, is_write});
  if (is_new) known->second = find_transfer(pid, descriptor, is_write);
  return known->second;
}

std::optional<Wait> KernelWaits::find_transfer(ThreadId pid, std::int64_t descriptor, bool is_write) {
  const std::string link = read_proc_link(pid, fmt::format("fd/{}", descriptor));
  if (link.empty()) return std::nullopt;
  Wait wait{.kind = Wait::Kind::pipe,
            .name = link,
            .holder = Wait::Holder::anyone,
            .label = is_write ? "room in" : "data from"};
  if (link.starts_with("pipe:")) find_holders(link, !is_write, wait);
  if (Scanner text(link); text.skip("socket:[")) {
    const auto inode = static_cast<std::uint64_t>(text.number().value_or(0));
    wait.kind = Wait::Kind::socket;
    std::optional<std::uint64_t> peer = unix_peer(inode);
    if (const SocketPeer* tcp = peer ? nullptr : tcp_peer(pid, inode)) {
      wait.name = "the socket to " + tcp->name;
      peer = tcp->inode;
    }
    if (peer) find_holders(fmt::format("socket:[{}]", *peer), std::nullopt, wait);
  }
  return wait;
}

Wait KernelWaits::child(ThreadId pid, std::int64_t wanted) {
  if (!children_) children_ = children_by_parent();
  Wait wait{.kind = Wait::Kind::child};
  const auto [first, last] = children_->equal_range(pid);
  for (auto entry = first; entry != last; ++entry) {
    // The caller's own pid namespace numbers the child that it asks for.
    if (wanted <= 0 || read_status(entry->second, entry->second).inner_id == wanted)
      wait.processes.push_back(entry->second);
  }
  wait.holder = wait.processes.empty() ? Wait::Holder::anyone : Wait::Holder::processes;
  return wait;
}

/// /proc/locks has "1: FLOCK ADVISORY WRITE PID DEVICE:INODE 0 EOF" for a holder, and then its waiters after "->".
Wait KernelWaits::file_lock(ThreadId pid, std::int64_t descriptor) {
  const std::string link = fmt::format("fd/{}", descriptor);
  Wait wait{.kind = Wait::Kind::file_lock, .name = read_proc_link(pid, link), .holder = Wait::Holder::anyone};
  struct stat file{};
  if (stat(fmt::format("/proc/{}/{}", pid, link).c_str(), &file) != 0) return wait;
  wait.address = file.st_ino;
  const std::string locks = read_proc(pid, "../locks");
  std::vector<ThreadId> holders;
  for (const std::string_view line : split(locks, '\n')) {
    const std::vector<std::string_view> words = split_words(line);
    if (words.size() < 8 || !words[words.size() - 3].ends_with(fmt::format(":{}", file.st_ino))) continue;
    const ThreadId locker = parse_integer(words[words.size() - 4]).value_or(0);
    if (words[1] != "->") holders.push_back(locker);
    if (words[1] == "->" && locker == pid && !holders.empty()) wait.processes = {holders.back()};
  }
  // The waiter may not have gone back to sleep since it was stopped.
  if (wait.processes.empty() && holders.size() == 1) wait.processes = holders;
  // A lock outlives the process that took it if a child inherited the file.
  std::erase_if(wait.processes, [](ThreadId holder) { return holder <= 0 || has_ended(holder); });
  if (!wait.processes.empty()) wait.holder = Wait::Holder::processes;
  return wait;
}

std::optional<Wait> KernelWaits::wait_of(ProcessView& view, const Thread& thread) {
  const SystemCallConvention& calls = view.architecture().system_calls;
  const ThreadId pid = view.process().pid;
  const std::uint64_t number = thread.registers.or_zero(calls.number);
  const auto argument = [&](std::size_t index) {
    return static_cast<std::int32_t>(thread.registers.or_zero(calls.arguments.at(index)));
  };
  std::optional<Wait> wait;
  if (is_one_of(number, {SYS_read, SYS_readv, SYS_recvfrom, SYS_recvmsg})) wait = transfer(pid, argument(0), false);
  if (is_one_of(number, {SYS_write, SYS_writev, SYS_sendto, SYS_sendmsg})) wait = transfer(pid, argument(0), true);
  if (number == SYS_flock || (number == SYS_fcntl && (argument(1) == F_SETLKW || argument(1) == F_OFD_SETLKW)))
    wait = file_lock(pid, argument(0));
  if (number == SYS_wait4) wait = child(pid, argument(0));
  if (number == SYS_waitid) wait = child(pid, argument(0) == P_PID ? argument(1) : 0);
  if (!wait) return std::nullopt;
  wait->thread = thread.id;
  // A call on a socket with a timeout is not restarted.
  wait->timed = static_cast<std::int32_t>(thread.registers.or_zero(calls.result)) == -EINTR;
  return wait;
}

}  // namespace inquest
