#include "app/cases/batch.h"

#include <chrono>

namespace inquest {

void Batch::flush_if_due() {
  constexpr std::int64_t interval_ms = 250;
  const std::int64_t now =
      std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now().time_since_epoch())
          .count();
  if (now < due_ || cases_.empty()) return;
  flush();
  due_ = now + interval_ms;
}

void Batch::flush() {
  if (!cases_.empty()) write_(cases_);
  cases_.clear();
}

Bytes pack_fields(const std::vector<ByteView>& fields) {
  Bytes message;
  for (const ByteView field : fields) {
    std::uint64_t size = field.size();
    const ByteSpan size_bytes = writable_bytes(size);
    message.insert(message.end(), size_bytes.begin(), size_bytes.end());
    message.insert(message.end(), field.begin(), field.end());
  }
  return message;
}

std::vector<ByteView> unpack_fields(ByteView message) {
  std::vector<ByteView> fields;
  for (ByteReader reader(message, "a worker's reply"); reader.remaining() > 0;)
    fields.push_back(reader.take(reader.read<std::uint64_t>()));
  return fields;
}

}  // namespace inquest
