#include "stacks/fold.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "stacks/activity.h"
#include "stacks/outliers.h"
#include "waits/deadlocks.h"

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
  StackGrouper(const ThreadTable& table, const FoldOptions& options)
      : table_(table), options_(options), keys_(table.stack_count()), latest_(table.stack_count()) {}

  void add(std::size_t source, FoldedStacks& result) {
    const ProcessRow& process = table_.processes[source];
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
      group.threads.push_back({thread.id, static_cast<std::uint32_t>(source), thread.name, thread.stuck});
      if (source < options_.processes_before.value_or(0)) ++group.before;
      ++result.threads;
    }
  }

 private:
  std::span<const FrameId> counted_frames(StackId stack) const {
    const std::span<const FrameId> frames = table_.stack(stack);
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
      if (options_.by_function) {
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
    ThreadActivity doing = what_is_it_doing(table_, example.stack);
    const bool is_known = doing.activity != Activity::running && doing.activity != Activity::unknown;
    group.activity = is_known ? doing.activity : example.stated_activity.value_or(doing.activity);
    group.mpi_call = std::move(doing.mpi_call);
    group.incomplete = table_.text(example.incomplete);
  }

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

void add_waits(const ThreadTable& table, std::size_t source, FoldedStacks& result) {
  const ProcessRow& process = table.processes[source];
  if (process.waits.empty()) return;
  for (Deadlock& deadlock : find_deadlocks(process.waits)) {
    deadlock.source = source;
    result.deadlocks.push_back(std::move(deadlock));
  }
  std::unordered_map<ThreadId, StackId> stack_of;
  for (const ThreadRow& thread : process.threads) stack_of[thread.id.value_or(0)] = thread.stack;
  std::unordered_map<StackId, bool> is_blocked;
  std::map<Address, ContendedLock> locks;
  for (const Wait& wait : process.waits) {
    if (wait.kind == Wait::Kind::join) continue;
    // A log shows a lock function's argument even when the thread is not blocked.
    if (const auto stack = stack_of.find(wait.thread);
        wait.holder == Wait::Holder::not_shown && stack != stack_of.end()) {
      const auto [blocked, is_new] = is_blocked.try_emplace(stack->second);
      if (is_new) blocked->second = what_is_it_doing(table, stack->second).activity != Activity::running;
      if (!blocked->second) continue;
    }
    locks.try_emplace(wait.address, ContendedLock{source, wait}).first->second.waiters.push_back(wait.thread);
  }
  for (auto& [address, lock] : locks) result.locks.push_back(std::move(lock));
}

}  // namespace

FoldedStacks fold(const ThreadTable& table, const FoldOptions& options) {
  FoldedStacks result{.is_comparison = options.processes_before.has_value()};
  result.thread_names.assign(table.texts().begin(), table.texts().end());
  StackGrouper grouper(table, options);
  for (std::size_t source = 0; source < table.processes.size(); ++source) {
    result.sources.push_back(table.processes[source].source);
    grouper.add(source, result);
    add_waits(table, source, result);
  }
  std::erase_if(result.groups, [](const StackGroup& group) { return group.threads.empty(); });
  std::stable_sort(result.groups.begin(), result.groups.end(),
                   [](const auto& a, const auto& b) { return a.threads.size() > b.threads.size(); });
  const auto urgency = [](const ContendedLock& lock) {
    return std::pair(lock.first.holder == Wait::Holder::exited, lock.waiters.size());
  };
  std::stable_sort(result.locks.begin(), result.locks.end(),
                   [&](const auto& a, const auto& b) { return urgency(a) > urgency(b); });
  if (!result.is_comparison) result.outliers = find_outliers(table);
  return result;
}

}  // namespace inquest
