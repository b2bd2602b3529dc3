#include "render/shared/hang_sentences.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <set>

#include "base/short_name.h"
#include "base/text.h"
#include "render/shared/stack_summaries.h"

namespace inquest {

std::string waiter_in_words(const FoldedStacks& stacks, const Wait& wait) {
  const Source& source = stacks.sources[wait.source];
  if (source.rank && wait.is_between_ranks()) return fmt::format("rank {}", *source.rank);
  if (stacks.sources.size() > 1 && !source.rank && source.name == fmt::format("pid {}", wait.thread))
    return source.name;
  return fmt::format(
      "thread {}{}", wait.thread,
      stacks.sources.size() == 1 ? "" : " of " + (source.rank ? fmt::format("rank {}", *source.rank) : source.name));
}

std::string holder_in_words(const Wait& wait) {
  using enum Wait::Holder;
  const std::string others = (wait.processes.size() == 1 ? "process " : "processes ") + id_ranges(wait.processes);
  if (wait.holder == processes && wait.kind != Wait::Kind::child)
    return (wait.kind == Wait::Kind::file_lock ? "held by " : "whose other end is in ") + others;
  if (wait.kind == Wait::Kind::barrier && wait.holder == thread)
    return fmt::format("which thread {} has not reached", wait.owner);
  if (!wait.is_for_lock()) return {};
  switch (wait.holder) {
    case thread:
      return fmt::format("held by thread {}", wait.owner);
    case exited:
      return fmt::format("held by thread {}, which has exited, so it will never be released", wait.owner);
    case forked:
      return fmt::format("held by thread {} of the parent when this process was forked", wait.owner);
    case readers:
      return "held for reading; the owner is unknown, as the lock does not record its readers";
    case other_process:
      if (!wait.processes.empty()) return fmt::format("held by thread {} of {}", wait.owner, others);
      return fmt::format("held by thread {} of another process, or one that has exited", wait.owner);
    default:
      return wait.kind <= Wait::Kind::rwlock ? "its owner is unknown, as the input does not show it"
                                             : "its owner is not recorded";
  }
}

std::string deadlock_heading(const FoldedStacks& stacks, const Deadlock& deadlock) {
  const auto is_here = [&](const Wait& wait) { return wait.source == deadlock.source; };
  const auto is_of_rank = [&](const Wait& wait) { return stacks.sources[wait.source].rank.has_value(); };
  const Source& source = stacks.sources[deadlock.source];
  if (std::ranges::all_of(deadlock.cycle, is_here)) {
    return fmt::format("Deadlock of {} in {}{}", counted(deadlock.cycle.size(), "thread"), source.name,
                       source.rank ? fmt::format(", which is rank {}", *source.rank) : "");
  }
  return fmt::format("Deadlock of {} between {}", counted(deadlock.cycle.size(), "thread"),
                     std::ranges::all_of(deadlock.cycle, is_of_rank) ? "ranks" : "processes");
}

std::string job_sentence(const Hang& hang) {
  return hang.summary + (hang.do_ranks_move == true    ? ". Ranks are returning from these calls."
                         : hang.do_ranks_move == false ? ". No rank left its call between the samples."
                                                       : ".");
}

std::vector<const Outlier*> unexplained_outliers(const FoldedStacks& stacks) {
  std::set<std::size_t> named;
  for (const Culprit& culprit : stacks.culprits) named.insert(culprit.source.value_or(SIZE_MAX));
  for (const Deadlock& deadlock : stacks.deadlocks) {
    for (const Wait& wait : deadlock.cycle) named.insert(wait.source);
  }
  std::vector<const Outlier*> outliers;
  for (const Outlier& outlier : stacks.outliers) {
    if (!named.contains(outlier.source)) outliers.push_back(&outlier);
  }
  return outliers;
}

std::vector<const Wait*> addresses_of(const std::vector<Wait>& waits) {
  std::vector<const Wait*> addresses;
  addresses.reserve(waits.size());
  for (const Wait& wait : waits) addresses.push_back(&wait);
  return addresses;
}

std::vector<std::string> roll_call_sentences(const RollCall& roll) {
  std::vector<std::string> sentences;
  const auto add = [&](std::string_view what, const std::vector<std::int64_t>& ranks) {
    if (!ranks.empty())
      sentences.push_back(fmt::format("{}: rank{} {}.", what, ranks.size() == 1 ? "" : "s", id_ranges(ranks)));
  };
  add(fmt::format("Missing, of {}", counted(roll.expected.value_or(0), "rank")), roll.missing);
  add("Stopped by a signal", roll.stopped);
  add("In uninterruptible sleep", roll.uninterruptible);
  return sentences;
}

std::vector<WaitingGroup> group_waits(const FoldedStacks& stacks, const std::vector<const Wait*>& waits) {
  constexpr std::size_t max_told_apart = 8;
  std::map<std::string, std::size_t> index_of;
  std::vector<std::vector<const Wait*>> members;
  for (const Wait* wait : waits) {
    const bool is_by_kind = waits.size() > max_told_apart && wait->is_between_ranks();
    const std::string target = is_by_kind ? call_in_words(*wait) : wait_target(*wait) + holder_in_words(*wait);
    const std::string key = fmt::format("{} {} {}", wait->is_between_ranks() ? 0 : wait->source, wait->site, target);
    const auto [entry, is_new] = index_of.try_emplace(key, members.size());
    if (is_new) members.emplace_back();
    members[entry->second].push_back(wait);
  }
  std::vector<WaitingGroup> groups;
  for (const std::vector<const Wait*>& same : members) {
    const Wait& first = *same.front();
    const bool are_ranks = first.is_between_ranks() && stacks.sources[first.source].rank;
    WaitingGroup& group = groups.emplace_back(WaitingGroup{waiter_in_words(stacks, first), same.size(), &first});
    std::vector<std::int64_t> ids;
    for (const Wait* wait : same) {
      ids.push_back(are_ranks ? stacks.sources[wait->source].rank.value_or(0) : wait->thread);
      group.is_varied = group.is_varied || wait->peer != first.peer || wait->tag != first.tag;
    }
    const std::string process =
        are_ranks || stacks.sources.size() == 1 ? "" : " of " + stacks.sources[first.source].name;
    if (same.size() > 1) group.who = (are_ranks ? "ranks " : "threads ") + id_ranges(ids) + process;
  }
  return groups;
}

std::string short_target(const Wait& wait) {
  // A file's path or a socket's address is no C++ name, and is needed whole.
  const std::string whole = wait_target(wait), name = wait.kind < Wait::Kind::file_lock ? short_name(whole) : whole;
  // Two locks may differ only in what was left out.
  return name == whole || wait.address == 0 ? name : name + " at " + hex(wait.address);
}

std::string target_in_words(const WaitingGroup& group) {
  return group.is_varied ? "their peers in " + call_in_words(*group.wait) : short_target(*group.wait);
}

std::string wait_sentence(const WaitingGroup& group) {
  const std::string holder = holder_in_words(*group.wait);
  return fmt::format("{}{} {} for {}{}", group.who,
                     group.wait->site.empty() ? "" : " in " + short_name(group.wait->site),
                     group.count == 1 ? "waits" : "wait", target_in_words(group),
                     holder.empty() ? "" : (holder.starts_with("its") ? "; " : ", ") + holder);
}

}  // namespace inquest
