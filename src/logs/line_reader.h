#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "input/text_reader.h"

namespace inquest {

/// Reads a log in blocks of whole lines, as UTF-8 with "\n" line ends, without colour codes or gdb's pager prompts.
class LineReader {
 public:
  /// `record_mark` is as for `clean_log_text`.
  LineReader(PeekableStream& stream, std::string_view record_mark) : reader_(stream), record_mark_(record_mark) {}

  /// The result is valid until the next call.
  std::optional<std::string_view> next_block();

 private:
  TextReader reader_;
  std::string_view record_mark_;
  std::string buffer_;
  std::size_t returned_size_ = 0;
  bool ended_ = false;
};

}  // namespace inquest
