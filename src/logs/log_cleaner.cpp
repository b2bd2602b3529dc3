#include "logs/log_cleaner.h"

#include <algorithm>
#include <utility>

#include "base/byte_finder.h"
#include "base/text.h"
#include "base/unicode.h"

namespace inquest {
namespace {

constexpr auto npos = std::string::npos;
constexpr std::string_view prompt_start = "--Type <";
constexpr std::size_t max_reply_size = 80;

bool has_pager_prompt(const std::string& text) {
  return ByteFinder(as_bytes(prompt_start), as_bytes(text)).find(0).has_value();
}

/// A prompt can fall in the middle of a line, so the user's reply and the line end after it are removed too.
void remove_pager_prompts(std::string& text) {
  std::string kept;
  std::size_t from = 0;
  std::size_t line_end = 0;
  for (std::size_t at = text.find(prompt_start); at != npos; at = text.find(prompt_start, std::max(from, at + 1))) {
    const std::size_t close = text.find("--", at + 2);
    if (line_end <= at) line_end = text.find('\n', at);
    if (line_end == npos) break;
    if (close > line_end) continue;
    const std::size_t after = text.find_first_not_of('-', close);
    const std::string_view rest = std::string_view(text).substr(after, line_end - after);
    const bool is_reply = rest.size() <= max_reply_size && trim(rest).size() <= 1;
    // Old versions of gdb start the prompt with three dashes.
    kept.append(text, from, at - from - (at > from && text[at - 1] == '-' ? 1 : 0));
    from = is_reply ? line_end + 1 : after;
  }
  if (from > 0) text = kept.append(text, from);
}

std::string cleaned(std::string text) {
  replace_no_break_spaces(text);
  remove_pager_prompts(text);
  return text;
}

}  // namespace

void clean_log_text(std::string& text, std::string_view record_mark) {
  if (!contains(text, "\xc2\xa0") && !has_pager_prompt(text)) return;
  std::string result;
  std::size_t from = 0;
  for (std::size_t mark = record_mark.empty() ? npos : text.find(record_mark); mark != npos;
       mark = text.find(record_mark, from)) {
    const std::size_t record = mark + record_mark.size();
    // A prompt is removed only from a whole line, so the text before the record gets a line end for the moment.
    result += cleaned(text.substr(from, record - from) + '\n');
    result.pop_back();
    from = std::min(text.find('\n', record), text.size());
    result.append(text, record, from - record);
  }
  text = from == 0 ? cleaned(std::move(text)) : result + cleaned(text.substr(from));
}

}  // namespace inquest
