#pragma once

#include <llvm/BinaryFormat/Minidump.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dump/core/core_memory.h"

namespace inquest {

namespace minidump = llvm::minidump;

/// A minidump's directory. The structs are LLVM's. Its reader is not used, because that needs the whole file,
/// undamaged.
class MinidumpStreams {
 public:
  explicit MinidumpStreams(ByteSource& source);

  const minidump::Header& header() const { return header_; }
  bool has(minidump::StreamType type) const { return directory_.contains(type); }
  /// As much of it as the file holds; nothing if there is no such stream.
  Bytes read(minidump::StreamType type);
  Bytes read(const minidump::LocationDescriptor& location);
  bool is_whole(minidump::StreamType type, const Bytes& bytes) const {
    return directory_.at(type).DataSize == bytes.size();
  }
  std::string read_string(std::uint64_t offset);

  /// Visits a stream that is a count and then that many entries.
  template <typename Entry, typename Visit>
  void for_each(minidump::StreamType type, std::string_view what, const Visit& visit) {
    const Bytes bytes = read(type);
    if (!directory_.contains(type)) return;
    ByteReader reader(bytes, what);
    const std::uint64_t count = reader.read<std::uint32_t>();
    // Some writers align the entries to 8 bytes.
    if (directory_.at(type).DataSize == count * sizeof(Entry) + 8) reader.take(4);
    for (std::uint64_t i = 0; i < count; ++i) visit(reader.read<Entry>());
  }

  /// A warning, if the file ends before its streams or this memory do.
  std::optional<std::string> shortfall(const std::vector<CoreSegment>& memory);

 private:
  Bytes read_at(std::uint64_t offset, std::uint64_t size);

  ByteSource& source_;
  minidump::Header header_{};
  std::map<minidump::StreamType, minidump::LocationDescriptor> directory_;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t last_wanted_ = 0;
};

/// UTF-16 text up to its first NUL.
std::string from_wide_text(ByteView text);

}  // namespace inquest
