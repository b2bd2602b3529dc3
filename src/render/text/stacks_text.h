#pragma once

#include "model/folded.h"
#include "render/text/terminal_text.h"

namespace inquest {

/// The headline, failed inputs, deadlocks, outliers and contended locks.
void write_answers(TerminalText& out, const FoldedStacks& stacks);
/// `write_answers`, and then the groups: blocked and rare ones before idle pools.
void write_stacks(TerminalText& out, const FoldedStacks& stacks, bool full);
/// `write_answers`, and then the stacks merged from their outermost frames, with a count at each branch.
void write_tree(TerminalText& out, const FoldedStacks& stacks);
/// "outer;inner count" lines for flame-graph tools. A comparison has two counts, for differential flame graphs.
void write_flame_lines(TerminalText& out, const FoldedStacks& stacks);

}  // namespace inquest
