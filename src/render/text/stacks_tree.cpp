#include <algorithm>
#include <map>

#include "base/short_name.h"
#include "base/text.h"
#include "render/shared/stack_summaries.h"
#include "render/text/stacks_text.h"

namespace inquest {
namespace {

struct Branch {
  std::vector<std::string> path;
  std::size_t threads = 0;
  std::size_t before = 0;
};

/// The branches all share their first `depth` names. A run without forks stays at one indentation.
void write_branches(TerminalText& out, const std::vector<const Branch*>& branches, std::size_t depth,
                    const std::string& indent, bool is_comparison) {
  for (;; ++depth) {
    std::map<std::string_view, std::pair<std::size_t, std::vector<const Branch*>>> by_name;
    bool some_end_here = false;
    for (const Branch* branch : branches) {
      some_end_here = some_end_here || depth >= branch->path.size();
      if (depth >= branch->path.size()) continue;
      auto& [threads, members] = by_name[branch->path[depth]];
      threads += branch->threads;
      members.push_back(branch);
    }
    if (by_name.size() == 1 && depth > 0 && !some_end_here) {
      out.line(indent + std::string(by_name.begin()->first));
      continue;
    }
    std::vector<const decltype(by_name)::value_type*> forks;
    forks.reserve(by_name.size());
    for (const auto& fork : by_name) forks.push_back(&fork);
    std::stable_sort(forks.begin(), forks.end(),
                     [](const auto* a, const auto* b) { return a->second.first > b->second.first; });
    for (const auto* fork : forks) {
      const bool last = fork == forks.back();
      std::size_t before = 0;
      for (const Branch* branch : fork->second.second) before += is_comparison ? branch->before : 0;
      out.add(indent + (last ? "`- " : "|- "))
          .add((is_comparison ? with_commas(before) + " -> " : "") + with_commas(fork->second.first - before),
               Style::strong)
          .line(" " + std::string(fork->first));
      write_branches(out, fork->second.second, depth + 1, indent + (last ? "   " : "|  "), is_comparison);
    }
    return;
  }
}

}  // namespace

void write_tree(TerminalText& out, const FoldedStacks& stacks) {
  write_answers(out, stacks);
  std::vector<Branch> branches;
  branches.reserve(stacks.groups.size());
  std::vector<const Branch*> all;
  all.reserve(stacks.groups.size());
  for (const StackGroup& group : stacks.groups) {
    Branch& branch = branches.emplace_back(Branch{{}, group.threads.size(), group.before});
    for (const CallStep& step : call_path(group)) branch.path.push_back(short_name(step.function));
    all.push_back(&branch);
  }
  write_branches(out.line(), all, 0, "", stacks.is_comparison);
}

void write_flame_lines(TerminalText& out, const FoldedStacks& stacks) {
  std::map<std::string, std::pair<std::size_t, std::size_t>> lines;
  for (const StackGroup& group : stacks.groups) {
    std::vector<std::string> path;
    for (auto frame = group.frames.rbegin(); frame != group.frames.rend(); ++frame) {
      std::string& name = path.emplace_back(short_frame_name(*frame));
      std::replace(name.begin(), name.end(), ';', ':');
    }
    auto& [before, after] = lines[path.empty() ? "(no frames)" : join(path, ";")];
    before += group.before;
    after += group.threads.size() - group.before;
  }
  for (const auto& [path, counts] : lines) {
    out.line(stacks.is_comparison ? fmt::format("{} {} {}", path, counts.first, counts.second)
                                  : fmt::format("{} {}", path, counts.second));
  }
}

}  // namespace inquest
