#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/file.h"
#include "base/time.h"
#include "input/stream.h"

namespace inquest {

/// A file's content, readable at any offset whether it is plain, compressed or a pipe.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  /// Fills `out`, unless the content ends first.
  virtual std::size_t read_at(std::uint64_t offset, ByteSpan out) = 0;
  /// Whether going back is costly, as in compressed content.
  virtual bool is_sequential() const { return false; }
  /// Names the ranges likely to be read, most wanted first, so that such a source can keep them as it passes.
  virtual void expect(const std::vector<Range>& /*ranges*/) {}
  /// The content's length. A compressed source must be read through to learn it.
  virtual std::uint64_t size() = 0;
};

/// Fills `out` from content that is held in blocks, all but the last of `block_size` bytes; returns how much it could.
template <typename BlockAt>
std::size_t copy_from_blocks(std::uint64_t offset, ByteSpan out, std::size_t block_size, const BlockAt& block_at) {
  std::size_t done = 0;
  while (done < out.size()) {
    const ByteView block = block_at((offset + done) / block_size);
    const std::size_t within = (offset + done) % block_size;
    if (within >= block.size()) break;
    const std::size_t count = std::min(out.size() - done, block.size() - within);
    std::memcpy(&out[done], &block[within], count);
    done += count;
  }
  return done;
}

/// What the wrapping says of its content. Some of it is known only once the content has been read through.
struct WrapperFacts {
  std::map<std::string, std::string> labels;
  /// When the crash happened; and the file's own time, which copying resets.
  std::optional<Time> time;
  std::optional<Time> file_time;
  /// `time` had no zone, and was read as UTC.
  bool time_is_local = false;
  std::string damage;
};

/// The stream over an input's content, out of any compression or apport report. Its start tells what kind it is.
struct OpenInput {
  std::unique_ptr<PeekableStream> stream;
  std::shared_ptr<WrapperFacts> facts;
  /// The content itself, if it needed no unwrapping and is no pipe.
  std::shared_ptr<ByteSource> plain;
  /// Starts the stream again; empty for a pipe.
  std::function<std::unique_ptr<Stream>()> reopen;
  /// Where a pipe is copied as it is read, if not to a temporary file.
  std::shared_ptr<class SeekableZstdFile> spool;
};

OpenInput open_input(const std::string& path);
/// `path` is the file's name, which can say when it crashed.
OpenInput open_input(File file, std::string_view path);
OpenInput open_input(const std::shared_ptr<ByteSource>& wrapped, WrapperFacts facts);

/// Takes over an input of which nothing has been read. A pipe is spooled, compressed, to a temporary file.
std::unique_ptr<ByteSource> random_access(OpenInput input);

constexpr std::uint64_t read_step = 1 << 20;
/// As much of a range as is there. It grows by steps with what is read, so a false size cannot claim memory.
Bytes read_up_to(ByteSource& source, std::uint64_t offset, std::uint64_t size);

/// A range of `whole`, cut short where that ends.
std::unique_ptr<ByteSource> part_of(std::shared_ptr<ByteSource> whole, Range range);
std::unique_ptr<Stream> stream_over(std::shared_ptr<ByteSource> source);

}  // namespace inquest
