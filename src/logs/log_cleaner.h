#pragma once

#include <string>
#include <string_view>

namespace inquest {

/// Removes gdb's pager prompts, and replaces no-break spaces. Both could be real data in a record, so the text from
/// each `record_mark` to the end of its line is left unchanged.
void clean_log_text(std::string& text, std::string_view record_mark);

}  // namespace inquest
