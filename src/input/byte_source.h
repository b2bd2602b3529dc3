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
  /// Whether seeking backwards is expensive, as in compressed content.
  virtual bool is_sequential() const { return false; }
  /// Announces the ranges that are likely to be read, most important first, so that a sequential source caches them.
  virtual void expect(const std::vector<Range>& /*ranges*/) {}
  /// The content's length. A compressed source must be read to its end to find it.
  virtual std::uint64_t size() = 0;
};

/// Fills `out` from blocks of `block_size` bytes, of which the last may be shorter. Returns the number of bytes copied.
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

/// Metadata from a dump's wrapper: the file, tar or apport report. Some is known only after the content has been read.
struct WrapperFacts {
  std::map<std::string, std::string> labels;
  /// When the crash happened.
  std::optional<Time> time;
  /// The file's modification time, which copying resets.
  std::optional<Time> file_time;
  /// `time` had no time zone, and was parsed as UTC.
  bool time_is_local = false;
  /// Why the content ended early or may be wrong; empty if it is intact.
  std::string damage;
  /// The content is a dump that is shorter than its own tables say.
  bool is_truncated = false;
};

/// An input's content, after decompression and extraction from an apport report. `stream->start()` shows its format.
struct OpenInput {
  std::unique_ptr<PeekableStream> stream;
  std::shared_ptr<WrapperFacts> facts;
  /// Random access to the same content; null for a pipe, or if the input had to be unwrapped.
  std::shared_ptr<ByteSource> plain;
  /// Returns a new stream from the start; empty for a pipe.
  std::function<std::unique_ptr<Stream>()> reopen;
  /// Where `random_access` copies the stream as it is read. If null, a temporary file is used when one is needed.
  std::shared_ptr<class SeekableZstdFile> copy;
};

OpenInput open_input(const std::string& path);
/// `path` is the file's name, in which systemd-coredump records the time of the crash.
OpenInput open_input(File file, std::string_view path);
OpenInput open_input(const std::shared_ptr<ByteSource>& wrapped, WrapperFacts facts);

/// Whether content with this start is compressed, or is an apport report.
bool is_wrapped(std::string_view start);
/// These two take the bytes as they are, and unwrap nothing.
OpenInput open_raw_pipe(File pipe);
OpenInput input_over(const std::shared_ptr<ByteSource>& content, std::shared_ptr<WrapperFacts> facts);

/// Takes over an input from which nothing has been read. A pipe is copied, compressed, to a temporary file.
std::unique_ptr<ByteSource> random_access(OpenInput input);

constexpr std::uint64_t read_step = 1 << 20;
/// Reads as much of a range as exists. The buffer grows in steps, so a false size cannot cause a huge allocation.
Bytes read_up_to(ByteSource& source, std::uint64_t offset, std::uint64_t size);

std::unique_ptr<ByteSource> file_source(File file);
/// The bytes must outlive the source.
std::unique_ptr<ByteSource> memory_source(ByteView bytes);
/// A range of `whole`, truncated where `whole` ends.
std::unique_ptr<ByteSource> part_of(std::shared_ptr<ByteSource> whole, Range range);
std::unique_ptr<Stream> stream_over(std::shared_ptr<ByteSource> source);

}  // namespace inquest
