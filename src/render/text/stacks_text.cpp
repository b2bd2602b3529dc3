#include <algorithm>
#include <set>
#include <utility>

#include "base/name_ranges.h"
#include "base/text.h"
#include "render/shared/hang_sections.h"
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
  for (const HangSection& section : hang_sections(stacks)) {
    out.line().line(section.heading, section.is_alarm ? Style::alarm : Style::strong);
    for (const auto& [text, is_alarm] : section.sentences)
      out.paragraph("  ", text, is_alarm ? Style::alarm : Style::plain);
  }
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
