#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/file.h"
#include "base/stream.h"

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

/// A file and the stream over its content, whose start tells what kind of file it is.
struct OpenInput {
  std::unique_ptr<File> file;
  std::unique_ptr<PeekableStream> stream;
};

OpenInput open_input(const std::string& path);

/// Takes over an input of which nothing has been read. A pipe is spooled, compressed, to a temporary file.
std::unique_ptr<ByteSource> random_access(OpenInput input);

}  // namespace inquest
