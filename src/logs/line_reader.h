#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "input/text_reader.h"

namespace inquest {

/// Reads a log in blocks of whole lines, as UTF-8 with "\n" line ends, without colour codes or gdb's pager prompts.
class LineReader {
 public:
  explicit LineReader(PeekableStream& stream) : reader_(stream) {}

  /// Valid until the next call.
  std::optional<std::string_view> next_block();

 private:
  void clean();

  TextReader reader_;
  std::string buffer_;
  std::size_t handed_out_ = 0;
  bool ended_ = false;
};

}  // namespace inquest
