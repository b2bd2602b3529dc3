#include "input/text_reader.h"

namespace inquest {

TextReader::TextReader(PeekableStream& stream) : stream_(stream), encoding_(detect_encoding(stream.start())) {
  Bytes mark(encoding_.mark_size);
  stream_.read(mark);
}

bool TextReader::append_to(std::string& text, std::size_t size) {
  const bool is_utf16 = encoding_.encoding != Encoding::bytes;
  std::string& target = is_utf16 ? undecoded_ : text;
  const std::size_t have = target.size();
  target.resize(have + size);
  const std::size_t count = stream_.read({reinterpret_cast<std::uint8_t*>(target.data()) + have, size});
  target.resize(have + count);
  if (is_utf16) undecoded_.erase(0, append_from_utf16(undecoded_, encoding_.encoding, text));
  return count > 0;
}

}  // namespace inquest
