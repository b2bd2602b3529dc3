#include "render/text/locating/callers_text.h"

#include <algorithm>
#include <deque>
#include <set>

#include "base/text.h"
#include "render/text/locating/places_text.h"

namespace inquest {
namespace {

constexpr std::size_t max_lines = 20, max_branches = 8, max_candidates = 5;

std::size_t count_routines(const Caller& node) {
  std::size_t count = 1;
  for (const auto* list : {&node.callers, &node.candidates}) {
    for (const Caller& caller : *list) count += count_routines(caller);
  }
  return count;
}

class TreeWriter {
 public:
  TreeWriter(TerminalText& out, bool lists_all) : out_(out), lists_all_(lists_all) {}

  void write(const Caller& root) {
    choose(root);
    write_node(root, "    ");
    if (const std::size_t hidden = count_routines(root) - shown_.size(); hidden > 0)
      out_.line(fmt::format("    {} not shown; --all-callers lists them.",
                            counted(hidden, "more entry is", "more entries are")),
                Style::faint);
  }

 private:
  /// Nearest first. A routine is shown only if there is room for the lines that come with it.
  void choose(const Caller& root) {
    std::size_t lines = 0;
    shown_.insert(&root);
    for (std::deque<const Caller*> queue = {&root}; !queue.empty(); queue.pop_front()) {
      for (const auto& [list, limit] :
           {std::pair(&queue.front()->callers, max_branches), {&queue.front()->candidates, max_candidates}}) {
        for (std::size_t i = 0; i < list->size(); ++i) {
          const Caller& caller = (*list)[i];
          lines += 1 + (caller.callers.empty() && !caller.unseen.empty() ? 1 : 0) + (caller.evidence.empty() ? 0 : 1);
          if (!lists_all_ && (i == limit || lines > max_lines)) break;
          shown_.insert(&caller);
          queue.push_back(&caller);
        }
      }
    }
  }

  std::size_t count_shown(const std::vector<Caller>& list) const {
    return static_cast<std::size_t>(
        std::ranges::count_if(list, [&](const Caller& one) { return shown_.contains(&one); }));
  }

  void write_entry(const Caller& caller, const Caller& callee, const std::string& lead) {
    std::vector<std::string> details;
    if (caller.place.line != 0) details.push_back(short_position(caller.place));
    if (caller.file != callee.file) details.push_back("in " + caller.file);
    if (caller.how != "call") details.emplace_back("tail call");
    if (caller.via == "openmp") {
      details.emplace_back("starts it as an OpenMP region");
    } else if (!caller.via.empty() && caller.evidence.empty()) {
      details.push_back("via " + caller.via);
    }
    if (caller.sites > 1) details.push_back(counted(caller.sites, "call"));
    if (caller.repeated) details.emplace_back("see its other entry");
    if (!caller.callers.empty() && count_shown(caller.callers) == 0)
      details.push_back("has " + counted(caller.callers.size(), "caller"));
    if (caller.cut && caller.callers.empty()) details.emplace_back("its callers were not followed");
    out_.add(lead).add(routine_label(caller.place.function, caller.address), Style::name);
    out_.line("  " + join(details, ", "), Style::faint);
  }

  /// A lone caller stays in its callee's column, so that a chain reads as a list.
  void write_node(const Caller& node, const std::string& indent, bool is_root = true) {
    if (!node.unseen.empty() && (lists_all_ || is_root || node.callers.empty()))
      out_.paragraph(indent + "?  ", "may have callers that cannot be seen: " + join(node.unseen, "; "), Style::faint);
    const std::size_t callers = count_shown(node.callers), candidates = count_shown(node.candidates);
    const bool is_chain = node.callers.size() == 1 && candidates == 0;
    for (std::size_t i = 0; i < callers; ++i) {
      write_entry(node.callers[i], node, indent + (is_chain ? "<- " : "+- "));
      write_node(node.callers[i], is_chain ? indent : indent + (i + 1 == callers && candidates == 0 ? "   " : "|  "),
                 false);
    }
    if (callers > 0 && (callers < node.callers.size() || node.cut)) {
      out_.line(indent + (callers < node.callers.size() ? fmt::format("... and {}{} more", node.cut ? "at least " : "",
                                                                      node.callers.size() - callers)
                                                        : "... further callers were not followed"),
                Style::faint);
    }
    for (std::size_t i = 0; i < candidates; ++i) {
      write_entry(node.candidates[i], node, indent + "?- candidate: ");
      out_.paragraph(indent + "   ", "because " + node.candidates[i].evidence, Style::faint);
      write_node(node.candidates[i], indent + "   ", false);
    }
    if (const std::size_t more = node.candidates.size() - candidates + node.candidates_left_out;
        more > 0 && candidates > 0)
      out_.line(fmt::format("{}... and up to {}", indent, counted(more, "more candidate")), Style::faint);
  }

  TerminalText& out_;
  bool lists_all_;
  std::set<const Caller*> shown_;
};

}  // namespace

void write_callers(TerminalText& out, const Caller& root, bool lists_all) {
  out.line().line(root.callers.empty() ? "  No direct caller is in the files given." : "  Callers", Style::strong);
  TreeWriter(out, lists_all).write(root);
}

}  // namespace inquest
