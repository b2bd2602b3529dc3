#pragma once

#include "codec/json_writer.h"
#include "model/case.h"
#include "render/text/terminal_text.h"

namespace inquest {

/// What to add to the verdict, the evidence and the crashing stack.
struct CaseSections {
  bool threads = false;
  bool registers = false;
  bool modules = false;
  bool stack = false;
  /// Every frame, with its address, whole name and whole path.
  bool full = false;
};

void write_case(TerminalText& out, const Case& shown, const CaseSections& sections);
void write_case(JsonWriter& json, const Case& shown);

}  // namespace inquest
