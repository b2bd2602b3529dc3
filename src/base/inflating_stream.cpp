#include "base/inflating_stream.h"

#include <lz4frame.h>
#include <lzma.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

namespace inquest {
namespace {

constexpr std::uint64_t max_xz_memory = 256 << 20;
constexpr std::size_t max_step = 1 << 30;

enum class Step : std::uint8_t { more, frame_ended, damaged };

class Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;
  /// Takes what it can off the front of both spans.
  virtual Step inflate(ByteView& in, ByteSpan& out) = 0;
};

class Zstd final : public Codec {
 public:
  ~Zstd() override { ZSTD_freeDCtx(context_); }
  Step inflate(ByteView& in, ByteSpan& out) override {
    ZSTD_inBuffer source{in.data(), in.size(), 0};
    ZSTD_outBuffer target{out.data(), out.size(), 0};
    const std::size_t result = ZSTD_decompressStream(context_, &target, &source);
    in = in.subspan(source.pos);
    out = out.subspan(target.pos);
    return ZSTD_isError(result) != 0 ? Step::damaged : result == 0 ? Step::frame_ended : Step::more;
  }

 private:
  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

class Lz4 final : public Codec {
 public:
  Lz4() { LZ4F_createDecompressionContext(&context_, LZ4F_VERSION); }
  ~Lz4() override { LZ4F_freeDecompressionContext(context_); }
  Step inflate(ByteView& in, ByteSpan& out) override {
    std::size_t taken = in.size();
    std::size_t made = out.size();
    const std::size_t result = LZ4F_decompress(context_, out.data(), &made, in.data(), &taken, nullptr);
    if (LZ4F_isError(result) != 0) return Step::damaged;
    in = in.subspan(taken);
    out = out.subspan(made);
    return result == 0 ? Step::frame_ended : Step::more;
  }

 private:
  LZ4F_dctx* context_ = nullptr;
};

/// zlib and liblzma share this calling convention.
template <typename State, typename Run>
auto run_on_buffers(State& state, ByteView& in, ByteSpan& out, const Run& run) {
  state.next_in = in.data();
  state.avail_in = static_cast<unsigned>(in.size());
  state.next_out = out.data();
  state.avail_out = static_cast<unsigned>(std::min(out.size(), max_step));
  const auto result = run();
  in = in.last(state.avail_in);
  out = out.subspan(static_cast<std::size_t>(state.next_out - out.data()));
  return result;
}

class Xz final : public Codec {
 public:
  Xz() { restart(); }
  ~Xz() override { lzma_end(&state_); }
  Step inflate(ByteView& in, ByteSpan& out) override {
    const lzma_ret result = run_on_buffers(state_, in, out, [&] { return lzma_code(&state_, LZMA_RUN); });
    if (result != LZMA_STREAM_END) return result == LZMA_OK || result == LZMA_BUF_ERROR ? Step::more : Step::damaged;
    restart();
    return Step::frame_ended;
  }

 private:
  void restart() {
    if (lzma_stream_decoder(&state_, max_xz_memory, 0) != LZMA_OK) fail("cannot start the xz decoder");
  }
  lzma_stream state_ = LZMA_STREAM_INIT;
};

class Gzip final : public Codec {
 public:
  Gzip() { inflateInit2(&state_, 16 + MAX_WBITS); }
  ~Gzip() override { inflateEnd(&state_); }
  Step inflate(ByteView& in, ByteSpan& out) override {
    const int result = run_on_buffers(state_, in, out, [&] { return ::inflate(&state_, Z_NO_FLUSH); });
    if (result != Z_STREAM_END) return result == Z_OK || result == Z_BUF_ERROR ? Step::more : Step::damaged;
    inflateReset(&state_);
    return Step::frame_ended;
  }

 private:
  z_stream state_{};
};

std::unique_ptr<Codec> codec_for(std::string_view start) {
  if (start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18")) return std::make_unique<Zstd>();
  if (start.starts_with("\x04\x22\x4d\x18")) return std::make_unique<Lz4>();
  if (start.starts_with("\xfd\x37zXZ")) return std::make_unique<Xz>();
  if (start.starts_with("\x1f\x8b")) return std::make_unique<Gzip>();
  return nullptr;
}

class InflatingStream final : public Stream {
 public:
  explicit InflatingStream(std::unique_ptr<PeekableStream> source)
      : codec_(codec_for(source->start())), source_(std::move(source)) {}

  std::size_t read(ByteSpan out) override {
    const std::size_t wanted = out.size();
    while (!out.empty() && !ended_) {
      if (pending_.empty()) pending_ = ByteView(buffer_).first(source_->read(buffer_));
      const std::size_t before = pending_.size() + out.size();
      const Step step = codec_->inflate(pending_, out);
      if (step == Step::damaged) {
        damage_ = "the compressed data is damaged";
        ended_ = true;
      } else if (pending_.size() + out.size() < before || step == Step::frame_ended) {
        inside_frame_ = step == Step::more;
      } else {
        if (inside_frame_) damage_ = "the compressed data is cut short";
        ended_ = true;
      }
    }
    return wanted - out.size();
  }

  std::string damage() const override { return damage_; }

 private:
  std::unique_ptr<Codec> codec_;
  std::unique_ptr<Stream> source_;
  Bytes buffer_ = Bytes(128 << 10);
  ByteView pending_;
  bool inside_frame_ = false;
  bool ended_ = false;
  std::string damage_;
};

}  // namespace

bool is_compressed(std::string_view start) {
  return codec_for(start) != nullptr;
}

std::unique_ptr<Stream> inflating_stream(std::unique_ptr<PeekableStream> compressed) {
  return std::make_unique<InflatingStream>(std::move(compressed));
}

}  // namespace inquest
