#include "input/byte_source.h"

#include <algorithm>

#include "input/apport.h"
#include "input/inflating_stream.h"
#include "input/streamed_source.h"
#include "input/systemd_coredump.h"

namespace inquest {
namespace {

class FileSource final : public ByteSource {
 public:
  explicit FileSource(File file) : file_(std::move(file)) {}
  std::size_t read_at(std::uint64_t offset, ByteSpan out) override { return file_.read_at(offset, out); }
  std::uint64_t size() override { return file_.size(); }

 private:
  File file_;
};

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(ByteView bytes) : bytes_(bytes) {}
  std::size_t read_at(std::uint64_t offset, ByteSpan out) override {
    const ByteView rest = bytes_.subspan(std::min<std::uint64_t>(offset, bytes_.size()));
    return std::ranges::copy(rest.first(std::min(rest.size(), out.size())), out.begin()).out - out.begin();
  }
  std::uint64_t size() override { return bytes_.size(); }

 private:
  ByteView bytes_;
};

class Part final : public ByteSource {
 public:
  Part(std::shared_ptr<ByteSource> whole, Range range) : whole_(std::move(whole)), range_(range) {}
  std::size_t read_at(std::uint64_t offset, ByteSpan out) override {
    if (offset >= range_.size()) return 0;
    return whole_->read_at(range_.start + offset, out.first(std::min(out.size(), range_.size() - offset)));
  }
  std::uint64_t size() override { return saturating_sub(std::min(range_.end, whole_->size()), range_.start); }
  bool is_sequential() const override { return whole_->is_sequential(); }
  void expect(const std::vector<Range>& ranges) override {
    if (!is_sequential()) return;
    std::vector<Range> shifted = ranges;
    for (Range& range : shifted)
      range = {saturating_add(range_.start, range.start), saturating_add(range_.start, range.end)};
    whole_->expect(shifted);
  }

 private:
  std::shared_ptr<ByteSource> whole_;
  Range range_;
};

class SourceStream final : public Stream {
 public:
  explicit SourceStream(std::shared_ptr<ByteSource> source) : source_(std::move(source)) {}
  std::size_t read(ByteSpan out) override {
    const std::size_t count = source_->read_at(position_, out);
    position_ += count;
    return count;
  }

 private:
  std::shared_ptr<ByteSource> source_;
  std::uint64_t position_ = 0;
};

class PipeStream final : public Stream {
 public:
  explicit PipeStream(File pipe) : pipe_(std::move(pipe)) {}
  std::size_t read(ByteSpan out) override { return pipe_.read(out); }

 private:
  File pipe_;
};

/// The deepest nesting in practice is a compressed apport report, whose core is also compressed.
std::unique_ptr<PeekableStream> unwrap(std::unique_ptr<PeekableStream> stream,
                                       const std::shared_ptr<WrapperFacts>& facts) {
  constexpr int max_layers = 4;
  bool in_report = false;
  for (int layer = 0; layer < max_layers; ++layer) {
    if (is_compressed(stream->start())) {
      stream = std::make_unique<PeekableStream>(inflating_stream(std::move(stream)));
    } else if (is_apport_report(stream->start()) && !std::exchange(in_report, true)) {
      stream = std::make_unique<PeekableStream>(core_in_apport_report(std::move(stream), facts));
    }
  }
  return stream;
}

}  // namespace

bool is_wrapped(std::string_view start) {
  return is_compressed(start) || is_apport_report(start);
}

OpenInput open_raw_pipe(File pipe) {
  return {std::make_unique<PeekableStream>(std::make_unique<PipeStream>(std::move(pipe))),
          std::make_shared<WrapperFacts>()};
}

OpenInput input_over(const std::shared_ptr<ByteSource>& content, std::shared_ptr<WrapperFacts> facts) {
  return {std::make_unique<PeekableStream>(stream_over(content)), std::move(facts), content};
}

OpenInput open_input(const std::string& path) {
  return open_input(File::open(path), path);
}

OpenInput open_input(File file, std::string_view path) {
  if (file.is_regular()) {
    WrapperFacts facts = systemd_coredump_facts(path, extended_attributes(file));
    facts.file_time = file.modified_time();
    return open_input(file_source(std::move(file)), std::move(facts));
  }
  OpenInput pipe = open_raw_pipe(std::move(file));
  // Copying the compressed bytes is cheaper than copying the decompressed content.
  if (is_wrapped(pipe.stream->start())) return open_input(random_access(std::move(pipe)), {});
  return pipe;
}

OpenInput open_input(const std::shared_ptr<ByteSource>& wrapped, WrapperFacts facts) {
  OpenInput input = input_over(wrapped, std::make_shared<WrapperFacts>(std::move(facts)));
  if (is_wrapped(input.stream->start())) input.plain.reset();
  input.stream = unwrap(std::move(input.stream), input.facts);
  input.reopen = [wrapped, shared = input.facts]() -> std::unique_ptr<Stream> {
    return unwrap(std::make_unique<PeekableStream>(stream_over(wrapped)), shared);
  };
  return input;
}

std::unique_ptr<ByteSource> random_access(OpenInput input) {
  return input.plain ? part_of(input.plain, {0, UINT64_MAX}) : streamed_source(std::move(input));
}

Bytes read_up_to(ByteSource& source, std::uint64_t offset, std::uint64_t size) {
  Bytes bytes;
  while (bytes.size() < size) {
    const std::size_t have = bytes.size();
    const std::size_t wanted = std::min(size - have, read_step);
    bytes.resize(have + wanted);
    bytes.resize(have + source.read_at(saturating_add(offset, have), ByteSpan(bytes).subspan(have)));
    if (bytes.size() < have + wanted) break;
  }
  return bytes;
}

std::unique_ptr<ByteSource> file_source(File file) {
  return std::make_unique<FileSource>(std::move(file));
}

std::unique_ptr<ByteSource> memory_source(ByteView bytes) {
  return std::make_unique<MemorySource>(bytes);
}

std::unique_ptr<ByteSource> part_of(std::shared_ptr<ByteSource> whole, Range range) {
  return std::make_unique<Part>(std::move(whole), range);
}

std::unique_ptr<Stream> stream_over(std::shared_ptr<ByteSource> source) {
  return std::make_unique<SourceStream>(std::move(source));
}

}  // namespace inquest
