#include <algorithm>
#include <set>
#include <utility>

#include "base/name_ranges.h"
#include "base/text.h"
#include "render/shared/hang_sentences.h"
#include "render/shared/stack_summaries.h"
#include "render/text/frames_text.h"
#include "render/text/results_text.h"
#include "render/text/stacks_text.h"

namespace inquest {
namespace {

std::string state_of(const StackGroup& group) {
  if (group.activity == Activity::unknown && !group.frames.empty() && group.frames.front().is_interpreted())
    return "in interpreted code";
  std::string state(activity_in_words(group.activity, group.state));
  if (group.mpi_call.empty()) return state;
  return (group.state == 'T' || group.state == 'D' ? state + ", in " : "in ") + group.mpi_call;
}

void write_waits(TerminalText& out, const FoldedStacks& stacks, const std::vector<const Wait*>& waits) {
  constexpr std::size_t max_listed = 16;
  const std::vector<WaitingGroup> groups = group_waits(stacks, waits);
  for (const WaitingGroup& group : std::span(groups).first(std::min(groups.size(), max_listed)))
    out.paragraph("  ", wait_sentence(group));
  if (groups.size() > max_listed)
    out.line(fmt::format("  ... and {}; --json lists all", counted(groups.size() - max_listed, "more wait")));
}

void write_causes(TerminalText& out, const FoldedStacks& stacks) {
  constexpr std::size_t max_listed = 10;
  const auto write_first = [&](const auto& items, std::string_view noun, const auto& write) {
    std::ranges::for_each(std::span(items).first(std::min(items.size(), max_listed)), write);
    if (items.size() > max_listed)
      out.line(fmt::format("... and {}; --json lists all", counted(items.size() - max_listed, noun)));
  };
  write_first(stacks.deadlocks, "more deadlock", [&](const Deadlock& deadlock) {
    out.line().line(deadlock_heading(stacks, deadlock), Style::alarm);
    write_waits(out, stacks, addresses_of(deadlock.cycle));
    if (!deadlock.queued.empty())
      out.paragraph("  ",
                    fmt::format("{} queued behind: {}", counted(deadlock.queued.size(), "thread is", "threads are"),
                                id_ranges(deadlock.queued)));
  });
  if (!stacks.culprits.empty()) out.line().line(stacks.culprits.size() == 1 ? "Culprit" : "Culprits", Style::alarm);
  write_first(stacks.culprits, "more culprit", [&](const Culprit& culprit) { out.paragraph("  ", culprit.reason); });
  write_first(stacks.stalls, "more stall", [&](const Stall& stall) {
    out.line().line("Stall in " + stacks.sources[stall.source].name, Style::alarm);
    out.paragraph("  ", stall.reason);
    write_waits(out, stacks, addresses_of(stall.waits));
  });
  // Deadlocks and stalls have listed their own.
  std::set<std::size_t> stalled;
  for (const Stall& stall : stacks.stalls) stalled.insert(stall.source);
  std::vector<const Wait*> victims;
  for (const Victim& victim : stacks.victims) {
    if (victim.wait.is_between_ranks() || (!victim.is_of_deadlock && !stalled.contains(victim.wait.source)))
      victims.push_back(&victim.wait);
  }
  if (!victims.empty()) out.heading("Victims");
  write_waits(out, stacks, victims);
}

void write_outliers(TerminalText& out, const FoldedStacks& stacks) {
  const std::vector<const Outlier*> outliers = unexplained_outliers(stacks);
  if (!outliers.empty()) out.line().line("The odd one out", Style::alarm);
  for (const Outlier* outlier : outliers) out.paragraph("  ", outlier->reason);
}

/// The files, pipes and peers that a group's threads are blocked on.
void write_targets(TerminalText& out, const FoldedStacks& stacks, const StackGroup& group) {
  constexpr std::size_t max_listed = 3;
  std::set<std::string> targets;
  for (const ThreadReference& thread : group.threads) {
    const Wait* wait = thread.wait != 0 ? &stacks.waits[thread.wait - 1] : nullptr;
    if (wait == nullptr || wait->kind < Wait::Kind::file_lock || (wait->is_between_ranks() && !wait->peer)) continue;
    const std::string holder = holder_in_words(*wait);
    targets.insert(wait_target(*wait) + (holder.empty() ? "" : " (" + holder + ")"));
  }
  if (!targets.empty())
    out.paragraph("  ", "Waiting for " + list_in_words({targets.begin(), targets.end()}, max_listed) + ".");
}

void write_locks(TerminalText& out, const FoldedStacks& stacks) {
  constexpr std::size_t max_listed = 10;
  if (!stacks.locks.empty()) out.heading("Locks with waiters");
  for (std::size_t i = 0; i < std::min(stacks.locks.size(), max_listed); ++i) {
    const ContendedLock& lock = stacks.locks[i];
    out.paragraph(
        "  ",
        fmt::format("{}{}: {} ({}); {}", wait_target(lock.first),
                    stacks.sources.size() > 1 ? " in " + stacks.sources[lock.source].name : "",
                    counted(lock.waiters.size(), "waiter"), id_ranges(lock.waiters), holder_in_words(lock.first)),
        lock.first.holder == Wait::Holder::exited ? Style::alarm : Style::plain);
  }
  if (stacks.locks.size() > max_listed)
    out.line(fmt::format("  ... and {}; --json lists all", counted(stacks.locks.size() - max_listed, "more lock")));
}

bool is_idle(const StackGroup& group) {
  return group.activity >= Activity::io;
}

void write_group(TerminalText& out, const FoldedStacks& stacks, const StackGroup& group, bool full) {
  const std::size_t count = group.threads.size();
  const std::string size =
      stacks.is_comparison ? fmt::format("{} -> {}", with_commas(group.before), counted(count - group.before, "thread"))
                           : counted(count, "thread");
  out.line().add(size + " " + state_of(group), group.activity == Activity::lock ? Style::alarm
                                               : is_idle(group)                 ? Style::plain
                                                                                : Style::strong);
  std::set<std::string> names;
  std::size_t stuck = 0;
  std::uint32_t last_name = 0;
  for (const ThreadReference& thread : group.threads) {
    if (thread.name != 0 && std::exchange(last_name, thread.name) != thread.name)
      names.insert(stacks.thread_names[thread.name]);
    stuck += thread.stuck.value_or(false) ? 1 : 0;
  }
  const auto is_in_one_call = [](const ThreadReference& thread) { return thread.no_progress == true; };
  if (!group.mpi_call.empty() && std::ranges::all_of(group.threads, is_in_one_call)) {
    out.add(", no progress");
  } else if (group.threads.front().stuck) {
    out.add(stuck == count ? ", stuck"
            : stuck == 0   ? ", moving"
                           : fmt::format(", {} of them stuck", with_commas(stuck)));
  }
  if (std::ranges::any_of(group.threads, &ThreadReference::holds_gil))
    out.add(count == 1 ? ", holding the GIL" : ", some holding the GIL");
  out.line("  " + group_location(stacks, group) +
               (names.empty() ? "" : "  \"" + as_ranges({names.begin(), names.end()}, 3) + "\""),
           Style::faint);
  write_targets(out, stacks, group);
  write_frames(out, group.frames, {.max_lines = full ? SIZE_MAX : 24, .addresses = full, .trust = false});
  if (group.frames.empty()) out.line("  (no frames)", Style::faint);
  if (!group.incomplete.empty()) out.line("  (stopped: " + group.incomplete + ")", Style::faint);
}

}  // namespace

void write_answers(TerminalText& out, const FoldedStacks& stacks) {
  out.line(headline(stacks), Style::strong);
  if (!stacks.is_comparison && !stacks.summary.empty()) out.paragraph("", job_sentence(stacks));
  for (const std::string& sentence : roll_call_sentences(stacks.ranks)) out.paragraph("", sentence);
  write_failures(out, stacks.failed);
  write_causes(out, stacks);
  write_outliers(out, stacks);
  write_locks(out, stacks);
}

void write_stacks(TerminalText& out, const FoldedStacks& stacks, bool full) {
  write_answers(out, stacks);
  std::vector<const StackGroup*> groups;
  for (const StackGroup& group : stacks.groups) {
    if (!stacks.is_comparison || group.before * 2 != group.threads.size()) groups.push_back(&group);
  }
  const auto order = [](const StackGroup* group) {
    return std::tuple(is_idle(*group), is_idle(*group) ? Activity::io : group->activity, group->threads.size());
  };
  std::stable_sort(groups.begin(), groups.end(),
                   [&](const StackGroup* a, const StackGroup* b) { return order(a) < order(b); });
  for (const StackGroup* group : groups) write_group(out, stacks, *group, full);
  if (stacks.is_comparison)
    out.line().line(counted(stacks.groups.size() - groups.size(), "stack has", "stacks have") +
                    " the same count in both.");
}

}  // namespace inquest
