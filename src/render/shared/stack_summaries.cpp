#include <algorithm>

#include "base/name_ranges.h"
#include "base/text.h"
#include "render/shared/recursion.h"
#include "render/shared/stack_summaries.h"
#include "signature/function_name.h"

namespace inquest {

std::string headline(const FoldedStacks& stacks) {
  std::size_t before = 0;
  for (const StackGroup& group : stacks.groups) before += group.before;
  std::string text = stacks.is_comparison ? with_commas(before) + " -> " : "";
  text += counted(stacks.threads - (stacks.is_comparison ? std::min(before, stacks.threads) : 0), "thread") + " in " +
          counted(stacks.groups.size(), "distinct stack");
  if (stacks.sources.size() > 1)
    text += ", from " + counted(stacks.sources.size(), "process or snapshot", "processes or snapshots");
  if (stacks.filtered_out > 0) text += fmt::format("; {} filtered out", with_commas(stacks.filtered_out));
  return text + ".";
}

std::string id_ranges(const std::vector<ThreadId>& ids) {
  std::vector<std::string> names;
  names.reserve(ids.size());
  for (const ThreadId id : ids) names.push_back(std::to_string(id));
  return as_ranges(names);
}

std::string group_location(const FoldedStacks& stacks, const StackGroup& group) {
  std::vector<std::size_t> sources;
  for (const ThreadReference& thread : group.threads) {
    if (sources.empty() || sources.back() != thread.source) sources.push_back(thread.source);
  }
  std::vector<std::string> labels;
  labels.reserve(sources.size());
  for (const std::size_t source : sources) labels.push_back(stacks.sources[source].label);
  if (sources.size() > 1) return as_ranges(labels);
  std::vector<ThreadId> ids;
  for (const ThreadReference& thread : group.threads) {
    if (thread.id) ids.push_back(*thread.id);
  }
  return std::string(
      trim((stacks.sources.size() > 1 ? labels.front() : "") + (ids.empty() ? "" : " [" + id_ranges(ids) + "]")));
}

std::string short_frame_name(const Frame& frame) {
  return frame.function.empty() && !frame.module.empty() ? "[" + frame.module + "]"
         : frame.function.empty()                        ? "??"
                                                         : bare_name(frame.function);
}

std::vector<CallStep> call_path(const StackGroup& group) {
  std::vector<CallStep> path;
  for (std::size_t next = 0; next < group.frames.size();) {
    const Recursion run = recursion_at(group.frames, next);
    if (run.repeats > 1) path.push_back({fmt::format("(recursion, {} deep)", with_commas(run.period * run.repeats))});
    for (const Frame& frame : std::span(group.frames).subspan(next, run.period))
      path.push_back(
          {short_frame_name(frame), frame.line > 0 ? fmt::format("{}:{}", base_name(frame.file), frame.line) : ""});
    next += run.period * run.repeats;
  }
  std::reverse(path.begin(), path.end());
  if (path.empty()) path.push_back({"(no frames)"});
  return path;
}

}  // namespace inquest
