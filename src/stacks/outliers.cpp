#include "stacks/outliers.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "stacks/activity.h"

namespace inquest {
namespace {

/// A thread's place in the program, without the frames inside the waiting function or the MPI library.
struct Position {
  std::string mpi_call;
  Activity activity = Activity::unknown;
  /// Innermost first.
  std::vector<std::string> path;

  auto operator<=>(const Position&) const = default;

  std::string function() const { return path.empty() ? "unnamed code" : path.front(); }
  std::string description() const {
    if (!mpi_call.empty()) return mpi_call + ", called from " + function();
    return function() + (activity == Activity::lock ? ", waiting for a lock" : "");
  }
};

using Counts = std::map<const Position*, std::size_t>;

class Comparison {
 public:
  explicit Comparison(const ThreadTable& table) : table_(table), total_(table.processes.size()) {
    std::vector<std::pair<const Position, std::size_t>*> known(table.stack_count());
    std::vector<std::size_t> threads_in(table.stack_count());
    for (const ProcessRow& process : table.processes) {
      std::vector<StackId> stacks;
      for (const ThreadRow& thread : process.threads) {
        if (threads_in[thread.stack]++ == 0) stacks.push_back(thread.stack);
      }
      Counts& counts = counts_.emplace_back();
      for (const StackId stack : stacks) {
        if (known[stack] == nullptr) known[stack] = &*processes_at_.try_emplace(position_of(stack)).first;
        auto& [position, processes] = *known[stack];
        if (!counts.contains(&position)) ++processes;
        counts[&position] += std::exchange(threads_in[stack], 0);
      }
    }
  }

  /// Compares ranks by MPI call, and then, if all are in the same call, by its caller.
  std::vector<Outlier> by_mpi_call() const {
    for (const bool with_caller : {false, true}) {
      std::vector<std::string> calls;
      std::map<std::string, std::size_t> ranks_in;
      for (const Counts& counts : counts_) ++ranks_in[calls.emplace_back(mpi_calls(counts, with_caller))];
      const auto usual = std::max_element(ranks_in.begin(), ranks_in.end(),
                                          [](const auto& a, const auto& b) { return a.second < b.second; });
      if (usual->first.empty() || usual->second * 2 <= total_) break;
      std::vector<Outlier> outliers;
      for (std::size_t i = 0; i < total_; ++i) {
        if (calls[i] == usual->first) continue;
        const Position* rare = rarest(counts_[i], !calls[i].empty());
        const std::string where = rare == nullptr    ? "has no threads"
                                  : calls[i].empty() ? "is outside MPI, in " + rare->description()
                                                     : "is in " + rare->description();
        outliers.push_back({i, fmt::format("{} ranks wait in {}; {} {}", with_commas(usual->second), usual->first,
                                           name_of(i), where)});
      }
      if (!outliers.empty()) return outliers;
    }
    return {};
  }

  std::vector<Outlier> by_position(bool count_running) const {
    const std::size_t few = std::max<std::size_t>(1, total_ / 4);
    const auto counts = [&](const Position& position) {
      return count_running || position.activity != Activity::running;
    };
    std::vector<const Position*> common;
    for (const auto& [position, processes] : processes_at_) {
      if (counts(position) && total_ - processes <= few) common.push_back(&position);
    }
    std::vector<Outlier> outliers;
    for (std::size_t i = 0; i < total_; ++i) {
      std::vector<const Position*> rare;
      for (const auto& [position, threads] : counts_[i]) {
        if (counts(*position) && processes_at_.at(*position) <= few) rare.push_back(position);
      }
      std::ranges::sort(rare, [](const Position* a, const Position* b) { return *b < *a; });
      std::vector<std::string> differences;
      differences.reserve(rare.size());
      for (const Position* position : rare) {
        differences.push_back(fmt::format("has {} in {}, where {} have none",
                                          counted(counts_[i].at(position), "thread"), position->description(),
                                          counted(total_ - processes_at_.at(*position), "other")));
      }
      for (const Position* position : common) {
        if (counts_[i].contains(position)) continue;
        differences.push_back(fmt::format("has no thread in {}, where {} do", position->description(),
                                          counted(processes_at_.at(*position), "other")));
      }
      differences.resize(std::min<std::size_t>(differences.size(), 3));
      if (!differences.empty()) outliers.push_back({i, name_of(i) + " " + join(differences, "; and ")});
      if (outliers.size() > few) return {};
    }
    return outliers;
  }

 private:
  Position position_of(StackId stack) const {
    ThreadActivity doing = what_is_it_doing(table_, stack);
    Position position{std::move(doing.mpi_call), doing.activity, {}};
    if (const auto own = own_frames(table_, stack); !own.empty() && own.front()->frame.is_interpreted()) {
      for (const FrameRow* row : own) position.path.push_back(row->plain_name);
      return position;
    }
    const std::vector<FrameId>& frames = table_.stack(stack);
    for (std::size_t i = doing.own_start; i < frames.size(); ++i) {
      const std::string& name = table_.frame(frames[i]).plain_name;
      const bool is_wrapper = position.path.empty() && (name.starts_with("std::") || name.starts_with("__"));
      if (!name.empty() && !is_wrapper) position.path.push_back(name);
    }
    return position;
  }

  static std::string mpi_calls(const Counts& counts, bool with_caller) {
    std::vector<std::string> calls;
    for (const auto& [position, threads] : counts) {
      if (!position->mpi_call.empty()) calls.push_back(with_caller ? position->description() : position->mpi_call);
    }
    std::sort(calls.begin(), calls.end());
    calls.erase(std::unique(calls.begin(), calls.end()), calls.end());
    return list_in_words(calls);
  }

  const Position* rarest(const Counts& counts, bool in_mpi) const {
    const Position* best = nullptr;
    for (const auto& [position, threads] : counts) {
      if (position->mpi_call.empty() == in_mpi) continue;
      if (best == nullptr ||
          std::tie(processes_at_.at(*position), *position) < std::tie(processes_at_.at(*best), *best))
        best = position;
    }
    return best;
  }

  std::string name_of(std::size_t process) const { return process_in_words(table_.processes[process].source); }

  const ThreadTable& table_;
  std::size_t total_;
  std::map<Position, std::size_t> processes_at_;
  std::vector<Counts> counts_;
};

}  // namespace

std::vector<Outlier> find_outliers(const ThreadTable& table) {
  if (table.processes.size() < 3) return {};
  const Comparison comparison(table);
  std::vector<Outlier> outliers = comparison.by_mpi_call();
  if (outliers.empty()) outliers = comparison.by_position(true);
  // Running threads are in a different place in every process, which can hide a blocked thread.
  if (outliers.empty()) outliers = comparison.by_position(false);
  return outliers;
}

}  // namespace inquest
