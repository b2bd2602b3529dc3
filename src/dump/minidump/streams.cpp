#include "dump/minidump/streams.h"

#include <algorithm>

#include "base/text.h"
#include "base/text_decoder.h"

namespace inquest {
namespace {

constexpr std::uint64_t max_streams = 10'000;
constexpr std::uint64_t max_string_size = 64 << 10;
// Many entries can point at the same bytes, so the limit is on the total that is read.
constexpr std::uint64_t max_bytes_read = 512 << 20;

}  // namespace

MinidumpStreams::MinidumpStreams(ByteSource& source) : source_(source) {
  const Bytes start = read_at(0, sizeof header_);
  header_ = ByteReader(start, "the minidump's header").read<minidump::Header>();
  const std::uint64_t count = header_.NumberOfStreams;
  if (count > max_streams) fail("the minidump claims {} streams, more than the limit of {}", count, max_streams);
  const Bytes table = read_at(header_.StreamDirectoryRVA, count * sizeof(minidump::Directory));
  ByteReader reader(table, "the minidump's directory");
  for (std::uint64_t i = 0; i < count; ++i) {
    const auto entry = reader.read<minidump::Directory>();
    if (entry.Location.DataSize > 0) directory_.emplace(entry.Type, entry.Location);
  }
}

Bytes MinidumpStreams::read_at(std::uint64_t offset, std::uint64_t size) {
  if (size > 0) last_wanted_ = std::max(last_wanted_, saturating_add(offset, size));
  Bytes bytes = read_up_to(source_, offset, std::min(size, saturating_sub(max_bytes_read + 1, bytes_read_)));
  // A short read still costs the zeroing of a buffer of up to `read_step` bytes.
  bytes_read_ += std::min(size, bytes.size() + read_step);
  if (bytes_read_ > max_bytes_read) fail("the minidump's tables exceed the limit of {} bytes", max_bytes_read);
  return bytes;
}

Bytes MinidumpStreams::read(const minidump::LocationDescriptor& location) {
  return read_at(location.RVA, location.DataSize);
}

Bytes MinidumpStreams::read(minidump::StreamType type) {
  const auto found = directory_.find(type);
  return found == directory_.end() ? Bytes() : read(found->second);
}

std::string MinidumpStreams::read_string(std::uint64_t offset) {
  const Bytes size = offset == 0 ? Bytes() : read_at(offset, 4);
  if (size.size() < 4) return {};
  return from_wide_text(read_at(offset + 4, std::min(ByteReader(size, "a name").read_word(4), max_string_size)));
}

std::optional<std::string> MinidumpStreams::shortfall(const std::vector<CoreSegment>& memory) {
  std::uint64_t full_size = last_wanted_;
  for (const CoreSegment& segment : memory)
    full_size = std::max(full_size, saturating_add(segment.offset, segment.dumped));
  for (const auto& [type, place] : directory_)
    full_size = std::max(full_size, std::uint64_t{place.RVA} + place.DataSize);
  if (source_.size() >= full_size) return std::nullopt;
  return fmt::format("the dump is truncated: it has {} of at least {} bytes", with_commas(source_.size()),
                     with_commas(full_size));
}

std::string from_wide_text(ByteView text) {
  std::string result;
  TextDecoder("UTF-16LE").append(as_text(text), result);
  return result.substr(0, result.find('\0'));
}

}  // namespace inquest
