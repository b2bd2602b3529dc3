#include "app/live_stacks.h"

#include <unistd.h>
#include <algorithm>
#include <array>
#include <thread>

#include "dump/live/live_process.h"
#include "dump/live/proc.h"
#include "stacks/progress.h"
#include "stacks/snapshot_stacks.h"

namespace inquest {
namespace {

constexpr double seconds_to_second_sample = 0.25;

Source source_of(const JobMember& member) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  Source source{.name = fmt::format("pid {}", member.pid), .host = host.data(), .rank = member.rank};
  source.label = source.rank ? fmt::format("rank{}", *source.rank) : fmt::format("{}:{}", source.host, member.pid);
  return source;
}

/// After a fork, a lock still names its owner in the parent. A thread that the child started has a later id.
void mark_inherited_locks(ThreadId parent, ProcessRow& process) {
  const ThreadId own_id = read_status(process.pid, process.pid).inner_id;
  for (Wait& wait : process.waits) {
    if (wait.holder == Wait::Holder::exited && (wait.owner < own_id || read_status(parent, wait.owner).group == parent))
      wait.holder = Wait::Holder::forked;
  }
}

bool needs_second_sample(const ProcessRow& process) {
  return std::ranges::any_of(process.waits, [&](const Wait& wait) { return needs_second_sample(wait, process.pid); });
}

}  // namespace

/// A container's files, and a program that has been replaced, can be reached only through the process itself.
BinaryCache& LiveSampler::binaries_of(ThreadId pid) {
  SearchPaths paths = options_.analysis.paths;
  const bool is_replaced = read_proc_link(pid, "exe").ends_with(" (deleted)");
  if (!is_replaced && !has_own_root(pid)) return binaries_;
  if (paths.executable.empty() && is_replaced) paths.executable = fmt::format("/proc/{}/exe", pid);
  if (paths.sysroot.empty()) paths.sysroot = fmt::format("/proc/{}/root", pid);
  return own_binaries_.try_emplace(pid, paths).first->second;
}

ProcessRow LiveSampler::read(const JobMember& member, KernelWaits& kernel, ThreadTable& table, Warnings& warnings) {
  const Snapshot snapshot = snapshot_of_process(member.pid);
  ProcessImage image(snapshot, binaries_of(member.pid));
  ProcessRow process = read_snapshot(image, runtime_, &kernel, table, warnings);
  const ThreadStat stat = read_stat(member.pid, member.pid);
  process.source = source_of(member);
  process.pid = member.pid;
  process.is_forked = stat.is_forked;
  process.job_size = member.job_size;
  process.unread_ranks = member.unread_ranks;
  if (stat.is_forked) mark_inherited_locks(stat.parent, process);
  return process;
}

void LiveSampler::add_processes(ThreadTable& table, std::vector<FailedInput>& failed, RepeatedWarnings& warnings) {
  if (options_.pids.empty()) return;
  std::erase_if(own_binaries_, [](const auto& own) { return has_ended(own.first); });
  const std::vector<JobMember> members = members_of_job(options_.pids, options_.with_children);
  std::vector<std::optional<ProcessRow>> latest(members.size());
  ProgressMeter meter;
  const auto take_sample = [&](int sample) {
    KernelWaits kernel;
    for (std::size_t i = 0; i < members.size(); ++i) {
      const std::string name = fmt::format("pid {}", members[i].pid);
      if (sample > 1 && !latest[i]) continue;
      try {
        Warnings own;
        ProcessRow& process = latest[i].emplace(read(members[i], kernel, table, own));
        for (const std::string& warning : sample == 1 ? own : Warnings()) warnings.add(warning, name);
        if (options_.samples > 1 || sample > 1) meter.add_sample(table, sample, process);
      } catch (const Error& error) {
        latest[i].reset();
        if (std::ranges::count(options_.pids, members[i].pid) == 0 && options_.with_children &&
            has_ended(members[i].pid)) {
          warnings.add("it ended while the job was being read", name);
        } else {
          failed.push_back({name, error.what()});
        }
      }
    }
  };
  const auto pause = [](double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); };
  const auto is_any_left = [&] { return std::ranges::any_of(latest, &std::optional<ProcessRow>::has_value); };
  take_sample(1);
  for (int sample = 2; sample <= options_.samples && is_any_left(); ++sample) {
    pause(options_.interval_seconds);
    take_sample(sample);
  }
  const bool is_confirmed = options_.samples == 1 && std::ranges::any_of(latest, [](const auto& process) {
                              return process && needs_second_sample(*process);
                            });
  if (is_confirmed) {
    for (std::optional<ProcessRow>& process : latest) {
      if (process) meter.add_sample(table, 1, *process);
    }
    pause(seconds_to_second_sample);
    take_sample(2);
  }
  for (std::optional<ProcessRow>& process : latest) {
    if (!process) continue;
    // So short a time says little of whether a thread is stuck.
    for (ThreadRow& thread : is_confirmed ? std::span(process->threads) : std::span<ThreadRow>()) thread.stuck.reset();
    table.processes.push_back(std::move(*process));
  }
}

}  // namespace inquest
