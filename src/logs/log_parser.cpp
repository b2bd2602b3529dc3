#include "logs/log_parser.h"

#include <algorithm>

#include "base/text_decoder.h"
#include "logs/line_reader.h"
#include "logs/line_router.h"

namespace inquest {

bool is_binary(std::string_view start) {
  return start.starts_with("\177ELF") ||
         (!is_utf16(detect_encoding(start)) && std::count(start.begin(), start.end(), '\0') * 8 > std::ssize(start));
}

UnreadLines parse_log(PeekableStream& stream, LogSink& sink) {
  UnreadLines unread;
  LineRouter lines(sink, unread, nullptr);
  LineReader reader(stream, sink.record_mark());
  while (auto block = reader.next_block()) {
    while (!block->empty()) {
      const std::size_t end = block->find('\n');
      lines.take(block->substr(0, end));
      block->remove_prefix(end + 1);
    }
  }
  lines.finish();
  return unread;
}

}  // namespace inquest
