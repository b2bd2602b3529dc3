#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/file.h"
#include "base/stream.h"
#include "base/time.h"

namespace inquest {

/// A file's content, readable at any offset whether it is plain, compressed or a pipe.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  /// Fills `out`, unless the content ends first.
  virtual std::size_t read_at(std::uint64_t offset, ByteSpan out) = 0;
  /// Names the ranges likely to be read, most wanted first, so that a compressed source can keep them as it passes.
  virtual void expect(const std::vector<Range>& /*ranges*/) {}
  /// The content's length. A compressed source must be read through to learn it.
  virtual std::uint64_t size() = 0;
};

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
  std::shared_ptr<class Spool> spool;
};

OpenInput open_input(const std::string& path);
/// `path` is the file's name, which can say when it crashed.
OpenInput open_input(File file, std::string_view path);
OpenInput open_input(const std::shared_ptr<ByteSource>& wrapped, WrapperFacts facts);

/// Takes over an input of which nothing has been read. A pipe is spooled, compressed, to a temporary file.
std::unique_ptr<ByteSource> random_access(OpenInput input);

/// A range of `whole`, cut short where that ends.
std::unique_ptr<ByteSource> part_of(std::shared_ptr<ByteSource> whole, Range range);
std::unique_ptr<Stream> stream_over(std::shared_ptr<ByteSource> source);

}  // namespace inquest
