#include "input/streamed_source.h"

#include <gtest/gtest.h>

#include "input/seekable_zstd_file.h"

namespace inquest {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;
constexpr std::uint64_t length = 40 * mebibyte + 123;

/// Each byte is the number of its mebibyte.
class Numbered final : public Stream {
 public:
  std::size_t read(ByteSpan out) override {
    std::size_t done = 0;
    while (done < out.size() && at_ < length) {
      const std::size_t count = std::min({out.size() - done, mebibyte - at_ % mebibyte, length - at_});
      std::memset(out.data() + done, static_cast<int>(at_ / mebibyte), count);
      done += count;
      at_ += count;
    }
    return done;
  }

 private:
  std::uint64_t at_ = 0;
};

OpenInput piped() {
  return {std::make_unique<PeekableStream>(std::make_unique<Numbered>()), std::make_shared<WrapperFacts>()};
}

int byte_at(ByteSource& source, std::uint64_t offset) {
  std::uint8_t byte = 0;
  return source.read_at(offset, writable_bytes(byte)) == 1 ? byte : -1;
}

TEST(StreamedSource, ExpectedReadsCostOnePassAndAnyOthersThreeAtMost) {
  int passes = 1;
  OpenInput input = piped();
  input.reopen = [&] {
    ++passes;
    return std::make_unique<Numbered>();
  };
  const auto source = streamed_source(std::move(input));
  source->expect({{7 * mebibyte, 7 * mebibyte + 1}});
  EXPECT_EQ(source->size(), length);
  EXPECT_EQ(byte_at(*source, 7 * mebibyte), 7);
  EXPECT_EQ(passes, 1);
  for (const int number : {30, 27, 24, 21, 3, 40, 35, 0}) EXPECT_EQ(byte_at(*source, number * mebibyte + 5), number);
  EXPECT_EQ(byte_at(*source, length), -1);
  EXPECT_EQ(passes, 3);
}

TEST(StreamedSource, APipeIsReadAgainFromItsCopy) {
  const auto source = streamed_source(piped());
  EXPECT_EQ(source->size(), length);
  EXPECT_EQ(byte_at(*source, length - 1), 40);
  EXPECT_EQ(byte_at(*source, 9 * mebibyte - 1), 8);
}

TEST(StreamedSource, BytesThatAFullCopyLostAreReported) {
  OpenInput input = piped();
  input.copy = std::make_shared<SeekableZstdFile>(File::temporary(), 1000);
  const auto facts = input.facts;
  const auto source = streamed_source(std::move(input));
  EXPECT_EQ(source->size(), length);
  EXPECT_EQ(byte_at(*source, mebibyte), 1);
  EXPECT_EQ(facts->damage, "");
  EXPECT_EQ(byte_at(*source, 30 * mebibyte), -1);
  EXPECT_NE(facts->damage.find("could not be read"), std::string::npos);
}

}  // namespace
}  // namespace inquest
