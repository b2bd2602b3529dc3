#include "codec/worker_message.h"

namespace inquest {

void MessageWriter::write_word(std::uint64_t word) {
  const ByteView bytes = writable_bytes(word);
  output_.insert(output_.end(), bytes.begin(), bytes.end());
}

void MessageWriter::write_bytes(ByteView bytes) {
  write_word(bytes.size());
  output_.insert(output_.end(), bytes.begin(), bytes.end());
}

void MessageWriter::write(const Labels& labels) {
  write_word(labels.size());
  for (const auto& [key, value] : labels) {
    write(key);
    write(value);
  }
}

void MessageReader::require(bool is_valid) {
  if (!is_valid) fail("a worker's message is malformed");
}

void MessageReader::read(TimeSource& value) {
  const auto word = in_.read<std::uint64_t>();
  require(word <= static_cast<std::uint64_t>(TimeSource::label));
  value = static_cast<TimeSource>(word);
}

void MessageReader::read(std::string& text) {
  text = as_text(in_.take(in_.read<std::uint64_t>()));
}

void MessageReader::read(Bytes& bytes) {
  const ByteView view = in_.take(in_.read<std::uint64_t>());
  bytes.assign(view.begin(), view.end());
}

void MessageReader::read(Labels& labels) {
  labels.clear();
  for (auto left = in_.read<std::uint64_t>(); left > 0; --left) {
    std::string key;
    read(key);
    read(labels[key]);
  }
}

}  // namespace inquest
