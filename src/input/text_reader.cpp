#include "input/text_reader.h"

#include <utility>

#include "base/unicode.h"

namespace inquest {

TextReader::TextReader(PeekableStream& stream) : stream_(stream) {
  if (const std::string encoding = detect_encoding(stream.start()); is_utf16(encoding)) utf16_.emplace(encoding);
}

bool TextReader::append_to(std::string& text, std::size_t size) {
  const std::size_t old_size = text.size();
  text.resize(old_size + size);
  const std::size_t count = stream_.read({reinterpret_cast<std::uint8_t*>(text.data()) + old_size, size});
  text.resize(old_size + count);
  if (utf16_) {
    const std::string piece = text.substr(old_size);
    text.resize(old_size);
    utf16_->append(piece, text);
  }
  if (std::exchange(at_start_, false)) remove_byte_order_mark(text);
  return count > 0;
}

}  // namespace inquest
