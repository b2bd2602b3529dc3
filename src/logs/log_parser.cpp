#include "logs/log_parser.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "base/text.h"
#include "logs/line_prefix.h"
#include "logs/line_reader.h"
#include "logs/writer_parser.h"

namespace inquest {
namespace {

constexpr std::size_t max_prefixes = 5;

Source source_of(const std::vector<LinePrefix>& prefixes) {
  Source source;
  std::vector<std::string> parts;
  for (const LinePrefix& prefix : prefixes) {
    if (prefix.kind == LinePrefix::Kind::rank) source.rank = parse_integer(prefix.tag);
    if (prefix.kind == LinePrefix::Kind::host) source.host = prefix.tag;
    if (!prefix.tag.empty())
      parts.push_back((prefix.kind == LinePrefix::Kind::rank ? "rank" : "") + std::string(prefix.tag));
  }
  source.label = join(parts, ":");
  return source;
}

/// Strips each line's prefixes, and sends the rest to the parser for the rank or host that wrote it.
class Demultiplexer {
 public:
  explicit Demultiplexer(LogSink& sink)
      : sink_(sink), record_mark_(sink.record_mark()), cache_(sink), unprefixed_(&add_writer()) {}

  void take(std::string_view line) {
    // Most lines of a large log are numbered frames that need no trimming.
    const bool is_bare_frame = line.starts_with('#') && !is_space(line.back());
    const std::string_view content = is_bare_frame ? line : trim(line);
    if (!is_bare_frame && (content.empty() || take_record(content))) return;
    if (!unprefixed_->take(content)) take_prefixed(line);
  }

  UnreadLines finish() {
    for (WriterParser* writer : in_order_) writer->finish();
    return unread_;
  }

 private:
  void take_prefixed(std::string_view line) {
    WriterParser* writer = unprefixed_;
    std::string_view unprefixed_line = line;
    prefixes_.clear();
    key_.clear();
    for (auto prefix = take_prefix(line); prefix && prefixes_.size() < max_prefixes;
         prefix = take_prefix(prefix->rest)) {
      // Removing a pager prompt joins two lines, which can leave the same tag twice.
      if (std::ranges::any_of(prefixes_, [&](const LinePrefix& earlier) { return earlier.tag == prefix->tag; }))
        prefix->tag = {};
      prefixes_.push_back(*prefix);
      if (!prefix->tag.empty()) key_.append(key_.empty() ? "" : ":").append(prefix->tag);
      const std::string_view content = trim(prefix->rest);
      if (content.empty() || take_record(content)) return;
      // "warning: " also looks like a host's tag, so only the start of a stack can add a writer.
      const auto known = writers_.find(key_);
      if (known == writers_.end() && !WriterParser::can_start_stack(content)) continue;
      writer = known != writers_.end() ? &known->second : &add_writer();
      unprefixed_line = prefix->rest;
      if (writer->take(content)) return;
    }
    writer->take_other(unprefixed_line);
  }

  bool take_record(std::string_view content) {
    if (record_mark_.empty() || content.front() != record_mark_.front() || !content.starts_with(record_mark_))
      return false;
    sink_.add_record(content);
    return true;
  }

  WriterParser& add_writer() {
    WriterSink& writer = sink_.add_writer(source_of(prefixes_));
    return *in_order_.emplace_back(&writers_.try_emplace(key_, sink_, writer, cache_, unread_).first->second);
  }

  LogSink& sink_;
  std::string_view record_mark_;
  FrameCache cache_;
  UnreadLines unread_;
  /// The current line's prefixes, and their tags joined into a key for `writers_`.
  std::vector<LinePrefix> prefixes_;
  std::string key_;
  std::map<std::string, WriterParser> writers_;
  std::vector<WriterParser*> in_order_;
  WriterParser* unprefixed_;
};

}  // namespace

UnreadLines parse_log(PeekableStream& stream, LogSink& sink) {
  Demultiplexer lines(sink);
  LineReader reader(stream, sink.record_mark());
  while (auto block = reader.next_block()) {
    while (!block->empty()) {
      const std::size_t end = block->find('\n');
      lines.take(block->substr(0, end));
      block->remove_prefix(end + 1);
    }
  }
  return lines.finish();
}

}  // namespace inquest
