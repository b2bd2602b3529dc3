#pragma once

#include <string>
#include <vector>

#include "codec/json_writer.h"
#include "model/folded.h"
#include "render/text/terminal_text.h"

namespace inquest {

/// Deadlocks and outliers first; then the groups, blocked and rare ones before idle pools.
void write_stacks(TerminalText& out, const FoldedStacks& stacks, bool full);
void write_stacks(JsonWriter& json, const FoldedStacks& stacks);

/// The stacks merged from their outermost frames, with a count at each branch.
void write_tree(TerminalText& out, const FoldedStacks& stacks);
/// "outer;inner count" lines for flame-graph tools. A comparison has two counts, as differential flame graphs take.
void write_flame_lines(TerminalText& out, const FoldedStacks& stacks);
/// One page that needs no network.
std::string stacks_page(const FoldedStacks& stacks, const Warnings& warnings);

// What the forms share.

void write_answers(TerminalText& out, const FoldedStacks& stacks);
std::string headline(const FoldedStacks& stacks);
/// "node[01-11,13-25]", or the thread ids where there is only one source.
std::string whereabouts(const FoldedStacks& stacks, const StackGroup& group);
/// A group's functions, outermost first, with deep recursion collapsed.
std::vector<std::string> path_of(const StackGroup& group);

}  // namespace inquest
