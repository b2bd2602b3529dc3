#include "logs/line_router.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "logs/escaped_lines.h"
#include "logs/frame_text.h"

namespace inquest {
namespace {

using Kind = LinePrefix::Kind;

constexpr std::size_t max_prefixes = 8;
/// A record can hold a record, as when a container's log is shipped.
constexpr int max_nesting = 3;
constexpr int max_lines_before_stack = 30;

/// An unknown prefix may be followed by Open MPI's "[host:pid]", which has facts to give.
std::string_view without_process_tag(std::string_view prefix) {
  const std::size_t start = prefix.rfind(" [");
  const auto tag = start != std::string_view::npos ? take_prefix(prefix.substr(start + 1)) : std::nullopt;
  return tag && facts_of({&*tag, 1}).pid && trim(tag->rest).empty() ? prefix.substr(0, start + 1) : prefix;
}

/// "Registers:" is a line of its own, though it has the form of a host's tag.
bool is_lone_key(std::string_view text) {
  return text.size() > 1 && text.ends_with(':') && std::all_of(text.begin(), text.end() - 1, is_letter);
}

}  // namespace

LineRouter::LineRouter(LogSink& sink, UnreadLines& unread, LineObserver* observer)
    : sink_(sink),
      unread_(unread),
      observer_(observer),
      record_mark_(sink.record_mark()),
      writers_(sink, unread),
      unprefixed_(writers_.unprefixed()) {}

void LineRouter::take_new(std::string_view line, std::uint64_t hash) {
  const bool is_plain_frame =
      hash != 0 && line.find('\\') == std::string_view::npos && !contains(line.substr(1), "#012");
  if (is_plain_frame && split_numbered(line) && unprefixed_.parser.take_new_line(line, hash)) return;
  if (!take_document_line(line)) take_unpacked(line, 0);
}

/// Collects a JSON text whose braces stand on lines of their own.
bool LineRouter::take_document_line(std::string_view line) {
  constexpr std::size_t max_size = 8 << 20;
  if (document_.empty() && line != "{") return false;
  const bool is_member = line.empty() || is_space(line.front()) || line.starts_with('}') || line.starts_with(']');
  if (document_.empty() || is_member) {
    document_.append(line) += '\n';
    if (line != "}" && document_.size() < max_size) return true;
  }
  const std::string text = std::exchange(document_, {});
  take_all(unpack_document(text).value_or(text), 0);
  return is_member || take_document_line(line);
}

// NOLINTNEXTLINE(misc-no-recursion): max_nesting bounds it.
void LineRouter::take_all(std::string_view lines, int nesting) {
  for (const std::string_view line : split(lines, '\n')) take_unpacked(line, nesting + 1);
}

// NOLINTNEXTLINE(misc-no-recursion)
void LineRouter::take_unpacked(std::string_view line, int nesting) {
  const std::size_t indentation = line.find_first_not_of(" \t");
  if (indentation == std::string_view::npos) return;
  line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
  const bool is_record = !record_mark_.empty() && line.ends_with('}') && contains(line, record_mark_);
  if (const auto lines = nesting < max_nesting && !is_record ? unpack_line(line) : std::nullopt) {
    take_all(*lines, nesting);
    return;
  }
  std::string joined;
  if (!journal_prefix_.empty() && indentation >= journal_prefix_.size())
    line = joined = journal_prefix_ + std::string(line.substr(journal_prefix_.size()));
  journal_prefix_.clear();
  lines_of_headline_ = std::max(0, lines_of_headline_ - 1);
  if (learned_.has_suspects()) learned_.expire([&](std::string_view held) { unread_.add_if_frame_like(held); });
  if (const auto headline = is_record ? std::nullopt : headlines_.find(line)) announce(line, *headline);
  route(line);
}

bool LineRouter::take_record(std::string_view content) {
  if (record_mark_.empty() || content.front() != record_mark_.front() || !content.starts_with(record_mark_))
    return false;
  sink_.add_record(content);
  return true;
}

void LineRouter::start_line(std::string_view line) {
  line_.text = line;
  line_.prefixes.clear();
  line_.levels.assign(1, {&unprefixed_, 0, line});
  key_.clear();
}

bool LineRouter::take_next_prefix(std::string_view& rest) {
  std::vector<LinePrefix>& prefixes = line_.prefixes;
  if (prefixes.size() == max_prefixes) return false;
  auto prefix = take_prefix(rest, prefixes.empty() ? nullptr : &prefixes.back());
  if (!prefix) prefix = learned_.take(rest);
  if (!prefix) return false;
  // Removing a pager prompt joins two lines, which can leave the same tag twice.
  if (std::ranges::any_of(prefixes, [&](const LinePrefix& earlier) { return earlier.tag == prefix->tag; }))
    prefix->tag = {};
  append_to_key(key_, prefixes.emplace_back(*prefix));
  rest = prefix->rest;
  if (prefix->kind == Kind::syslog) journal_prefix_ = line_.text.substr(0, rest.begin() - line_.text.begin());
  return true;
}

void LineRouter::announce(std::string_view line, const Headline& headline) {
  start_line(line);
  std::string_view prefix = line.substr(0, headline.prefix_size);
  for (bool may_learn = true; !trim(prefix).empty();) {
    if (take_next_prefix(prefix)) {
      if (LogWriter* writer = writers_.find(key_))
        line_.levels.push_back({writer, line_.prefixes.size(), line.substr(headline.prefix_size - prefix.size())});
    } else if (std::exchange(may_learn, false)) {
      learned_.learn(without_process_tag(prefix));
    } else {
      break;
    }
  }
  const std::string_view phrase = line.substr(headline.phrase_start, 7);
  const bool is_next_part = std::exchange(last_phrase_, phrase) != phrase && lines_of_headline_ > 0;
  LogWriter* writer = writers_.find(key_);
  if (writer == nullptr && is_next_part && may_be_last_writer()) writer = &adopt_last_writer();
  if (writer == nullptr) writer = &writers_.add(key_, line_.prefixes);
  line_.levels.push_back({writer, line_.prefixes.size(), line.substr(headline.prefix_size)});
  last_writer_ = writer;
  lines_of_headline_ = max_lines_before_stack;
  if (observer_ != nullptr) {
    observer_->on_headline(line_, headline);
  } else if (headline.part != CrashPart::observation && headline.dialect->family != debugger_family &&
             (!headline.pid || headline.pid != writer->pid)) {
    writer->parser.end_listing();
    writer->pid = headline.pid;
  }
}

/// A number in a learned prefix may tell processes apart, or may be a time or a counter.
bool LineRouter::may_be_last_writer() const {
  return !line_.prefixes.empty() && line_.prefixes.back().kind == Kind::learned && last_writer_ != nullptr &&
         WriterTable::differs_in_numbers(*last_writer_, key_);
}

LogWriter& LineRouter::adopt_last_writer() {
  writers_.ignore_differences(*last_writer_, key_);
  return *last_writer_;
}

/// "warning: " also looks like a host's tag, so only the start of a stack can add a writer.
LogWriter* LineRouter::find_writer(std::string_view content) {
  if (LogWriter* known = writers_.find(key_)) return known;
  if (may_be_last_writer() && (lines_of_headline_ > 0 || last_writer_->parser.is_continued_by(content)))
    return &adopt_last_writer();
  return WriterParser::can_start_stack(content) ? &writers_.add(key_, line_.prefixes) : nullptr;
}

bool LineRouter::offer(LogWriter& writer, std::string_view content) {
  const std::size_t depth = line_.prefixes.size();
  // A loose form of frame could take a time stamp for a part of its name.
  if (depth < writer.depth) {
    const auto next = take_prefix(content);
    if (next && next->kind == Kind::noise && !WriterParser::can_start_stack(content)) return false;
  }
  const std::uint64_t stacks = writer.parser.stack().stacks_started();
  if (!writer.parser.take(content)) return false;
  writer.depth = depth;
  last_writer_ = &writer;
  lines_of_headline_ = 0;
  if (observer_ != nullptr) observer_->on_line(line_, true, writer.parser.stack().stacks_started() != stacks);
  return true;
}

// NOLINTNEXTLINE(misc-no-recursion): each call has used up a held line.
void LineRouter::route(std::string_view line, bool was_held) {
  start_line(line);
  std::string_view rest = line;
  for (LogWriter* writer = &unprefixed_;;) {
    if (trim(rest).empty() || take_record(trim(rest)) || (writer != nullptr && offer(*writer, trim(rest)))) return;
    if (const auto held = learned_.has_suspects() ? learned_.confirm(rest) : std::nullopt) {
      route(*held, true);
      route(line, was_held);
      return;
    }
    if (is_lone_key(trim(rest)) || !take_next_prefix(rest)) break;
    writer = trim(rest).empty() ? nullptr : find_writer(trim(rest));
    if (writer != nullptr) line_.levels.push_back({writer, line_.prefixes.size(), rest});
  }
  const RoutedLine::Level& own = line_.levels.back();
  const bool is_wrapped = own.writer->parser.take_other(own.rest);
  if (!is_wrapped && (was_held || !learned_.suspect(line, rest))) unread_.add_if_frame_like(own.rest);
  if (observer_ != nullptr) observer_->on_line(line_, is_wrapped, false);
}

void LineRouter::finish() {
  take_all(std::exchange(document_, {}), 0);
  learned_.expire([&](std::string_view held) { unread_.add_if_frame_like(held); }, true);
  for (LogWriter& writer : writers_.all()) writer.parser.end_listing();
}

}  // namespace inquest
