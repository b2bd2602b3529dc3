#include <algorithm>
#include <set>
#include <utility>

#include "base/name_ranges.h"
#include "base/text.h"
#include "render/shared/stack_summaries.h"
#include "render/text/frames_text.h"
#include "render/text/results_text.h"
#include "render/text/stacks_text.h"

namespace inquest {
namespace {

std::string activity_in_words(const StackGroup& group) {
  constexpr std::array<std::string_view, 8> phrases = {"waiting for a lock",
                                                       "in ",
                                                       "waiting for a thread or child to end",
                                                       "running",
                                                       "in unnamed or unfamiliar code",
                                                       "waiting for I/O",
                                                       "waiting on a condition",
                                                       "asleep"};
  if (group.activity == Activity::unknown && !group.frames.empty() && group.frames.front().is_interpreted())
    return "in interpreted code";
  return std::string(phrases.at(static_cast<std::size_t>(group.activity))) + group.mpi_call;
}

std::string holder_in_words(const Wait& wait) {
  switch (wait.holder) {
    case Wait::Holder::thread:
      return fmt::format("held by thread {}", wait.owner);
    case Wait::Holder::exited:
      return fmt::format("held by thread {}, which has exited, so it will never be released", wait.owner);
    case Wait::Holder::readers:
      return "held for reading; the owner is unknown, as the lock does not record its readers";
    case Wait::Holder::other_process:
      return fmt::format("held by thread {} of another process, or one that has exited", wait.owner);
    default:
      return "its owner is unknown, as the input does not show it";
  }
}

void write_deadlock(TerminalText& out, const FoldedStacks& stacks, const Deadlock& deadlock) {
  out.line().line(fmt::format("Deadlock of {} in {}", counted(deadlock.cycle.size(), "thread"),
                              stacks.sources[deadlock.source].name),
                  Style::alarm);
  for (const Wait& wait : deadlock.cycle) {
    out.paragraph("  ", fmt::format("thread {} in {} waits for {}{}", wait.thread, wait.site, wait_target(wait),
                                    wait.kind == Wait::Kind::join ? "" : ", " + holder_in_words(wait)));
  }
  if (!deadlock.queued.empty())
    out.paragraph("  ", fmt::format("{} queued behind: {}", counted(deadlock.queued.size(), "thread is", "threads are"),
                                    id_ranges(deadlock.queued)));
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
  out.line().add(size + " " + activity_in_words(group), group.activity == Activity::lock ? Style::alarm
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
  if (group.threads.front().stuck)
    out.add(stuck == count ? ", stuck"
            : stuck == 0   ? ", moving"
                           : fmt::format(", {} of them stuck", with_commas(stuck)));
  out.line("  " + group_location(stacks, group) +
               (names.empty() ? "" : "  \"" + as_ranges({names.begin(), names.end()}, 3) + "\""),
           Style::faint);
  write_frames(out, group.frames, {.max_lines = full ? SIZE_MAX : 24, .addresses = full, .trust = false});
  if (group.frames.empty()) out.line("  (no frames)", Style::faint);
  if (!group.incomplete.empty()) out.line("  (stopped: " + group.incomplete + ")", Style::faint);
}

}  // namespace

void write_answers(TerminalText& out, const FoldedStacks& stacks) {
  out.line(headline(stacks), Style::strong);
  write_failures(out, stacks.failed);
  for (const Deadlock& deadlock : stacks.deadlocks) write_deadlock(out, stacks, deadlock);
  if (!stacks.outliers.empty()) out.line().line("The odd one out", Style::alarm);
  for (const Outlier& outlier : stacks.outliers) out.paragraph("  ", outlier.reason);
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
