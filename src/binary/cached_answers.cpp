#include "binary/cached_answers.h"

#include "base/hash.h"

namespace inquest {
namespace {

constexpr std::uint64_t max_file_size = 64 << 20;

struct RecordHeader {
  Address address;
  std::uint64_t size;
  std::uint64_t checksum;
};

template <typename T>
void append(std::string& out, T value) {
  out += as_text(writable_bytes(value));
}

}  // namespace

CachedAnswers::CachedAnswers(const DiskCache& cache, std::string key) : cache_(cache), key_(std::move(key)) {
  const auto file = cache_.open(key_);
  if (!file) return;
  ByteReader reader(file_.emplace(*file).bytes(), "the cache");
  while (reader.remaining() >= sizeof(RecordHeader)) {
    const auto header = reader.read<RecordHeader>();
    if (header.size > reader.remaining()) break;
    const ByteView body = reader.take(header.size);
    if ((hash64(as_text(body)) ^ header.address) != header.checksum) break;
    records_.emplace(header.address, body);
    size_ = reader.position();
  }
  // Drop a partly written last record. Records appended after it would be unreadable.
  if (size_ < file_->bytes().size()) cache_.store(key_, file_->bytes().first(size_));
}

std::optional<std::vector<SourceFrame>> CachedAnswers::find(Address address) const {
  const auto found = records_.find(address);
  if (found == records_.end()) return std::nullopt;
  std::vector<SourceFrame> frames;
  for (ByteReader reader(found->second, "the cache"); reader.remaining() > 0;) {
    frames.push_back({std::string(reader.read_string()), std::string(reader.read_string()), reader.read<int>(),
                      reader.read_word(1) != 0});
  }
  return frames;
}

void CachedAnswers::add(Address address, const std::vector<SourceFrame>& frames) {
  std::string body;
  for (const SourceFrame& frame : frames) {
    body += frame.function + '\0' + frame.file + '\0';
    append(body, frame.line);
    append(body, frame.inlined);
  }
  std::string record;
  append(record, RecordHeader{address, body.size(), hash64(body) ^ address});
  size_ += record.size() + body.size();
  if (size_ <= max_file_size) cache_.append(key_, as_bytes(record + body));
}

}  // namespace inquest
