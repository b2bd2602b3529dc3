#include "dump/live/job.h"

#include <unistd.h>
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/scanner.h"
#include "base/text.h"
#include "dump/live/proc.h"

namespace inquest {
namespace {

JobMember read_member(ThreadId pid) {
  constexpr auto variables =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                                                    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
                                                                    {"PMI_RANK", "PMI_SIZE"},
                                                                    {"RANK", "WORLD_SIZE"},
                                                                    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}});
  const std::string environment = '\0' + read_proc(pid, "environ");
  const auto number_of = [&](std::string_view name) {
    Scanner text(environment);
    return text.skip_past('\0' + std::string(name) + '=') ? text.number() : std::nullopt;
  };
  for (const auto& [rank, size] : variables) {
    if (const auto number = number_of(rank)) return {pid, number, number_of(size)};
  }
  return {pid};
}

bool has_parallel_library(ThreadId pid) {
  const std::string maps = read_proc(pid, "maps");
  return contains(maps, "/libmpi") || contains(maps, "/libtorch") || contains(maps, "/libnccl");
}

class Job {
 public:
  Job(const std::vector<ThreadId>& ids, bool with_children) {
    // A thread id selects the thread's whole process.
    for (const ThreadId id : ids) add(read_status(id, id).group > 0 ? read_status(id, id).group : id);
    if (with_children) add_descendants();
    // Wrappers and workers inherit a rank's variables. The rank is the outermost process that has the library.
    std::set<ThreadId> launchers;
    for (auto& [pid, member] : members_) {
      if (member.rank && is_worker_of_rank(member)) member.rank = member.job_size = std::nullopt;
      for (ThreadId above = member.rank ? parent_of(pid) : 0;
           members_.contains(above) && launchers.insert(above).second;)
        above = parent_of(above);
    }
    for (const ThreadId pid : launchers) {
      if (with_children) members_.erase(pid);
      if (!with_children) members_[pid] = {pid};
    }
    if (!with_children) note_unread_ranks();
  }

  std::vector<JobMember> members() const {
    std::vector<JobMember> all;
    all.reserve(members_.size());
    for (const auto& [pid, member] : members_) all.push_back(member);
    return all;
  }

 private:
  static ThreadId parent_of(ThreadId pid) { return read_stat(pid, pid).parent; }

  bool add(ThreadId pid) { return members_.try_emplace(pid, read_member(pid)).second; }

  void add_descendants() {
    const auto children = children_by_parent();
    std::vector<ThreadId> pending;
    pending.reserve(members_.size());
    for (const auto& [pid, member] : members_) pending.push_back(pid);
    while (!pending.empty()) {
      const auto [first, last] = children.equal_range(pending.back());
      pending.pop_back();
      for (auto child = first; child != last; ++child) {
        if (child->second != getpid() && !has_ended(child->second) && add(child->second))
          pending.push_back(child->second);
      }
    }
  }

  /// A launcher such as torchrun has the library too, but another rank or none.
  static bool is_worker_of_rank(const JobMember& member) {
    for (ThreadId above = parent_of(member.pid); above > 1 && read_member(above).rank == member.rank;
         above = parent_of(above)) {
      if (has_parallel_library(above) && read_member(above).job_size == member.job_size) return true;
    }
    return false;
  }

  void note_unread_ranks() {
    const auto first = std::ranges::find_if(members_, [](const auto& one) { return one.second.rank.has_value(); });
    if (first == members_.end()) return;
    for (const ThreadId pid : list_processes()) {
      const JobMember other = members_.contains(pid) ? JobMember() : read_member(pid);
      if (other.rank && other.job_size == first->second.job_size && has_parallel_library(pid))
        first->second.unread_ranks.push_back(*other.rank);
    }
  }

  std::map<ThreadId, JobMember> members_;
};

}  // namespace

std::vector<JobMember> members_of_job(const std::vector<ThreadId>& ids, bool with_children) {
  return Job(ids, with_children).members();
}

}  // namespace inquest
