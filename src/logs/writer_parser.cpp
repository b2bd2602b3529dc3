#include "logs/writer_parser.h"

#include <algorithm>
#include <utility>

#include "logs/dialect_table.h"
#include "logs/frame_text.h"

namespace inquest {

namespace {

bool starts_unnumbered_stack(std::string_view content) {
  return std::ranges::any_of(dialects_with_initial(content.front()), [&](const Dialect* dialect) {
    const auto marker = dialect->parse_marker != nullptr ? dialect->parse_marker(content) : std::nullopt;
    if (marker &&
        (marker->kind == Marker::Kind::frame_heading ||
         (marker->kind == Marker::Kind::new_listing && !marker->reason.empty() && dialect->parse_frame != nullptr)))
      return true;
    if (dialect->parse_header != nullptr && dialect->parse_header(content)) return true;
    const auto frame =
        dialect->is_self_report && dialect->has_unnumbered_frames() ? dialect->parse_frame(content) : std::nullopt;
    return frame && !frame->needs_open_stack;
  });
}

}  // namespace

bool WriterParser::can_start_stack(std::string_view content) {
  return split_numbered(content) || starts_unnumbered_stack(content.substr(0, max_frame_size));
}

bool WriterParser::is_unmistakable(std::string_view content) {
  if (content.empty()) return false;
  content = content.substr(0, max_frame_size);
  const auto line = may_be_numbered(content) ? split_numbered(content) : std::nullopt;
  if (!line) return starts_unnumbered_stack(content);
  const Dialect* dialect = dialect_of(*line);
  return dialect != nullptr && dialect->parse_frame(line->text);
}

bool WriterParser::is_continued_by(std::string_view content) const {
  if (const auto line = split_numbered(content)) return stack_.expects_number(line->number);
  const Dialect* open = stack_.dialect();
  if (open == nullptr || !open->has_unnumbered_frames()) return false;
  content = content.substr(0, max_frame_size);
  const auto marker = open->parse_marker != nullptr ? open->parse_marker(content) : std::nullopt;
  if (marker && marker->kind == Marker::Kind::frame_heading) return !stack_.has_frames();
  const auto frame = open->parse_frame(content);
  return frame && (stack_.has_header() || stack_.could_follow(*frame));
}

bool WriterParser::take_new_line(std::string_view content, std::uint64_t hash) {
  if (may_be_numbered(content) && take_numbered_frame(content, hash)) return true;
  content = content.substr(0, max_frame_size);
  const Dialect* open = stack_.dialect();
  if (stack_.extend_frame(content)) return true;
  for (const Dialect* dialect : dialects_with_initial(content.front())) {
    if (take_header(*dialect, content) || take_marker(*dialect, content) ||
        (dialect->is_self_report && take_unnumbered_frame(*dialect, content, false))) {
      return true;
    }
  }
  // Other frames are too ambiguous to recognise outside their own stacks.
  if (open == nullptr) return false;
  if (!stack_.has_lapsed() && take_unnumbered_frame(*open, content, true)) return true;
  if (open->ends_stack == nullptr || !open->ends_stack(content)) return false;
  flush();
  if (stack_.has_frames()) stack_.end();
  return true;
}

bool WriterParser::take_numbered_frame(std::string_view content, std::uint64_t hash) {
  const auto line = split_numbered(content);
  if (!line) return false;
  flush();
  // Most lines are a known frame of the open stack's dialect with other arguments, and need no search for a dialect.
  const Dialect* open = stack_.dialect();
  const auto cached = open != nullptr ? cache_.find(*open, line->text.substr(0, max_frame_size)) : std::nullopt;
  if (const Dialect* dialect = cached ? open : dialect_of(*line)) {
    stack_.expect_number(*dialect, line->number);
    pending_.start(*dialect, *line, hash, cached);
  } else {
    unread_.add(content);
  }
  return true;
}

inline bool WriterParser::take_header(const Dialect& dialect, std::string_view content) {
  if (dialect.parse_header == nullptr) return false;
  const auto header = dialect.parse_header(content);
  if (!header) return false;
  flush();
  stack_.start(dialect, *header);
  last_debugger_ = dialect.family == debugger_family ? &dialect : nullptr;
  return true;
}

bool WriterParser::take_unnumbered_frame(const Dialect& dialect, std::string_view content, bool is_open) {
  if (!dialect.has_unnumbered_frames()) return false;
  auto parsed = dialect.parse_frame(content);
  if (!parsed || (parsed->needs_open_stack && !is_open)) return false;
  flush();
  stack_.add_unnumbered_frame(dialect, std::move(*parsed));
  return true;
}

inline bool WriterParser::take_marker(const Dialect& dialect, std::string_view content) {
  if (dialect.parse_marker == nullptr) return false;
  const auto marker = dialect.parse_marker(content);
  if (!marker) return false;
  if (marker->kind != Marker::Kind::ignored) flush();
  stack_.apply(dialect, *marker);
  return true;
}

bool WriterParser::take_debuggers_line(std::string_view content) {
  // A longer line may be several, with their line ends escaped.
  constexpr std::size_t max_size = 100;
  if (last_debugger_ == nullptr || content.size() > max_size) return false;
  return content.ends_with(':') ? take_header(*last_debugger_, content) : take_marker(*last_debugger_, content);
}

bool WriterParser::take_other(std::string_view line) {
  if (pending_.extend(line)) return true;
  flush();
  stack_.skip_line();
  return false;
}

void WriterParser::end_stack() {
  flush();
  stack_.end();
}

void WriterParser::end_listing() {
  end_stack();
  writer_.end_listing();
}

}  // namespace inquest
