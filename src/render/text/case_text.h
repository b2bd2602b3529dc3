#pragma once

#include "model/case.h"
#include "model/results.h"
#include "render/text/terminal_text.h"

namespace inquest {

/// The optional sections, printed after the verdict, the evidence and the crashing stack.
struct CaseSections {
  bool threads = false;
  bool registers = false;
  bool modules = false;
  bool stack = false;
  bool variables = false;
  /// Every frame, with its address, full name and full path.
  bool full = false;
};

void write_case(TerminalText& out, const Case& shown, const std::optional<SourceExcerpt>& source,
                const CaseSections& sections);
/// What follows the evidence: the source, the stacks and the optional sections.
void write_case_details(TerminalText& out, const Case& shown, const std::optional<SourceExcerpt>& source,
                        const CaseSections& sections);

}  // namespace inquest
