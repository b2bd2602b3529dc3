#include "stacks/fold.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "stacks/activity.h"
#include "stacks/hang/explain.h"
#include "stacks/outliers.h"

namespace inquest {
namespace {

bool any_matches(const std::vector<std::string>& patterns, std::string_view name) {
  return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
    return contains(pattern, "*") ? matches_wildcards(pattern, name) : contains(name, pattern);
  });
}

struct StackKey {
  bool selected = true;
  /// The part that does not depend on load addresses: each frame's name and the low 12 bits of its address.
  std::string portable;
  std::vector<Address> addresses;
};

class StackGrouper {
 public:
  StackGrouper(const WaitGraph& graph, const FoldOptions& options)
      : graph_(graph),
        table_(graph.table),
        options_(options),
        keys_(table_.stack_count()),
        latest_(table_.stack_count()) {}

  void add(std::size_t source, FoldedStacks& result) {
    const ProcessRow& process = table_.processes[source];
    const bool has_waits = graph_.nodes_of(source).first != graph_.nodes_of(source).second;
    // Stacks that differ only in high address bits stay apart within a process, and are matched between processes in
    // order of address.
    std::map<std::string_view, std::map<std::vector<Address>, std::vector<StackId>>> variants;
    for (const ThreadRow& thread : process.threads) {
      if (std::exchange(latest_[thread.stack].source, source) == source) continue;
      const StackKey& key = key_of(thread.stack);
      variants[key.portable][key.addresses].push_back(thread.stack);
      // The stacks of a report have no ids, and keep their order.
      if (!thread.id && groups_.try_emplace({key.portable, 0}, result.groups.size()).second)
        result.groups.emplace_back();
    }
    for (const auto& [portable, by_address] : variants) {
      std::size_t variant = 0;
      for (const auto& [addresses, stacks] : by_address) {
        const auto [entry, is_new] = groups_.try_emplace({portable, variant++}, result.groups.size());
        if (is_new) result.groups.emplace_back();
        for (const StackId stack : stacks) latest_[stack].group = entry->second;
      }
    }
    for (const ThreadRow& thread : process.threads) {
      if (!key_of(thread.stack).selected ||
          (!options_.thread_names.empty() && !any_matches(options_.thread_names, table_.text(thread.name)))) {
        ++result.filtered_out;
        continue;
      }
      StackGroup& group = result.groups[latest_[thread.stack].group];
      if (group.threads.empty()) describe(thread, group);
      if (thread.state != group.state) group.state = 0;
      const auto wait = has_waits && thread.id ? graph_.wait_of({source, *thread.id}) : std::nullopt;
      group.threads.push_back({thread.id, static_cast<std::uint32_t>(source), thread.name, thread.stuck,
                               thread.stuck ? thread.no_progress : std::nullopt,
                               process.gil_holder && thread.id == process.gil_holder,
                               static_cast<std::uint32_t>(wait ? *wait + 1 : 0)});
      if (source < options_.processes_before.value_or(0)) ++group.before;
      ++result.threads;
    }
  }

 private:
  std::span<const FrameId> counted_frames(StackId stack) const {
    std::span<const FrameId> frames = table_.stack(stack);
    if (const ThreadActivity doing = what_is_it_doing(table_, stack); doing.call && !options_.with_polling_frames)
      frames = frames.subspan(doing.own_start - 1);
    return options_.depth == 0 ? frames : frames.first(std::min(options_.depth, frames.size()));
  }

  const StackKey& key_of(StackId stack) {
    if (keys_[stack]) return *keys_[stack];
    StackKey& key = keys_[stack].emplace();
    const auto has_any = [&](const std::vector<std::string>& patterns) {
      return std::any_of(table_.stack(stack).begin(), table_.stack(stack).end(), [&](FrameId id) {
        return any_matches(patterns, table_.frame(id).frame.function) ||
               any_matches(patterns, table_.frame(id).plain_name);
      });
    };
    key.selected = (options_.functions.empty() || has_any(options_.functions)) && !has_any(options_.excluded_functions);
    bool inside_inlined = false;
    for (const FrameId id : counted_frames(stack)) {
      const auto& [frame, offset, name] = table_.frame(id);
      const std::string& label = name.empty() ? frame.module : name;
      // The call itself has several places in which it polls.
      if (options_.by_function ||
          (key.portable.empty() && !options_.with_polling_frames && parallel_call_of(frame, name))) {
        key.portable += label + '\n';
        continue;
      }
      // An address determines its chain of inlined frames, so only one frame of the chain goes into the key.
      const bool implied =
          std::exchange(inside_inlined, frame.inlined && frame.address) ||
          (!frame.address && offset.empty() && frame.language == Language::native && !key.addresses.empty());
      if (implied) continue;
      key.portable += frame.address ? fmt::format("{} {:x}\n", label, *frame.address & 0xfff)
                                    : fmt::format("{} {} {}\n", label, offset, frame.line);
      if (frame.address) key.addresses.push_back(*frame.address);
    }
    return key;
  }

  void describe(const ThreadRow& example, StackGroup& group) const {
    for (const FrameId id : counted_frames(example.stack)) {
      Frame& frame = group.frames.emplace_back(table_.frame(id).frame);
      if (!options_.by_function) continue;
      frame.address.reset();
      frame.module_offset = 0;
      frame.line = 0;
    }
    group.activity = activity_of_thread(table_, example);
    group.mpi_call = what_is_it_doing(table_, example.stack).mpi_call;
    group.state = example.state;
    group.incomplete = table_.text(example.incomplete);
  }

  const WaitGraph& graph_;
  const ThreadTable& table_;
  const FoldOptions& options_;
  std::vector<std::optional<StackKey>> keys_;
  /// For each stack, the last process that had the stack, and the stack's group in that process.
  struct Use {
    std::size_t source = SIZE_MAX;
    std::size_t group = 0;
  };
  std::vector<Use> latest_;
  std::map<std::pair<std::string_view, std::size_t>, std::size_t> groups_;
};

void add_locks(const ThreadTable& table, std::size_t source, FoldedStacks& result) {
  const ProcessRow& process = table.processes[source];
  if (process.waits.empty()) return;
  std::unordered_map<ThreadId, StackId> stack_of;
  for (const ThreadRow& thread : process.has_every_thread ? std::span<const ThreadRow>() : process.threads)
    stack_of[thread.id.value_or(0)] = thread.stack;
  std::unordered_map<StackId, bool> is_blocked;
  std::map<std::pair<Address, std::string_view>, ContendedLock> locks;
  for (const Wait& wait : process.waits) {
    if (!wait.is_for_lock() || wait.course == Wait::Course::passing) continue;
    // A log shows a lock function's argument even when the thread is not blocked.
    if (const auto stack = stack_of.find(wait.thread);
        wait.holder == Wait::Holder::not_shown && stack != stack_of.end()) {
      const auto [blocked, is_new] = is_blocked.try_emplace(stack->second);
      if (is_new) blocked->second = what_is_it_doing(table, stack->second).activity != Activity::running;
      if (!blocked->second) continue;
    }
    locks.try_emplace({wait.address, wait.label}, ContendedLock{source, wait})
        .first->second.waiters.push_back(wait.thread);
  }
  for (auto& [address, lock] : locks) result.locks.push_back(std::move(lock));
}

std::string summarise_threads(const std::vector<StackGroup>& groups) {
  std::map<std::pair<Activity, std::string>, std::size_t> counts;
  for (const StackGroup& group : groups) {
    const bool is_in_call = !group.mpi_call.empty();
    counts[{group.activity,
            is_in_call ? "in " + group.mpi_call : std::string(activity_in_words(group.activity, group.state))}] +=
        group.threads.size();
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [state, count] : counts)
    parts.push_back((parts.empty() ? counted(count, "thread") : with_commas(count)) + " " + state.second);
  return join(parts, ", ");
}

/// Once a cause is known, any other process that differs is its victim. In a job that moves, none differs for long.
void drop_innocent_outliers(FoldedStacks& result) {
  if (!result.has_cause() && result.do_ranks_move != true) return;
  std::set<std::size_t> involved;
  for (const Culprit& culprit : result.culprits) involved.insert(culprit.source.value_or(SIZE_MAX));
  for (const Stall& stall : result.stalls) involved.insert(stall.source);
  for (const Deadlock& deadlock : result.deadlocks) {
    for (const Wait& wait : deadlock.cycle) involved.insert(wait.source);
  }
  std::erase_if(result.outliers, [&](const Outlier& outlier) { return !involved.contains(outlier.source); });
}

}  // namespace

FoldedStacks fold(const ThreadTable& table, const FoldOptions& options) {
  WaitGraph graph(table);
  FoldedStacks result{explain_hang(graph)};
  result.is_comparison = options.processes_before.has_value();
  result.thread_names.assign(table.texts().begin(), table.texts().end());
  StackGrouper grouper(graph, options);
  for (std::size_t source = 0; source < table.processes.size(); ++source) {
    result.sources.push_back(table.processes[source].source);
    grouper.add(source, result);
    add_locks(table, source, result);
  }
  for (const auto& [rank, source] : graph.ranks()) {
    const ThreadRow* leader = graph.row_of(graph.leading_thread(source));
    if (leader != nullptr && leader->stuck) result.sources[source].no_progress = leader->no_progress;
  }
  result.waits = std::move(graph.waits);
  std::erase_if(result.groups, [](const StackGroup& group) { return group.threads.empty(); });
  std::stable_sort(result.groups.begin(), result.groups.end(),
                   [](const auto& a, const auto& b) { return a.threads.size() > b.threads.size(); });
  const auto urgency = [](const ContendedLock& lock) {
    return std::pair(lock.first.holder == Wait::Holder::exited, lock.waiters.size());
  };
  std::stable_sort(result.locks.begin(), result.locks.end(),
                   [&](const auto& a, const auto& b) { return urgency(a) > urgency(b); });
  if (!result.is_comparison) result.outliers = find_outliers(table);
  drop_innocent_outliers(result);
  if (result.summary.empty()) result.summary = summarise_threads(result.groups);
  return result;
}

}  // namespace inquest
