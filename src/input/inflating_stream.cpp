#include "input/inflating_stream.h"

#include <lz4frame.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>

namespace inquest {
namespace {

constexpr std::uint64_t max_xz_memory = 256 << 20;
constexpr std::size_t max_step = 1 << 30;

enum class Step : std::uint8_t { more, frame_ended, damaged, window_too_large };

class Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;
  /// Advances `in` past the bytes consumed, and `out` past the bytes produced.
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
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge) return Step::window_too_large;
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
    if (result == LZMA_MEMLIMIT_ERROR) return Step::window_too_large;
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

struct Format {
  std::string_view magic;
  std::unique_ptr<Codec> (*make)();
};

template <typename Kind>
std::unique_ptr<Codec> make() {
  return std::make_unique<Kind>();
}

const Format* format_of(std::string_view start) {
  // The second magic is that of the skippable frame at the start of pzstd's output.
  static constexpr std::array<Format, 5> formats = {{{"\x28\xb5\x2f\xfd", make<Zstd>},
                                                     {"\x50\x2a\x4d\x18", make<Zstd>},
                                                     {"\x04\x22\x4d\x18", make<Lz4>},
                                                     {"\xfd\x37zXZ", make<Xz>},
                                                     {"\x1f\x8b", make<Gzip>}}};
  for (const Format& format : formats) {
    if (start.starts_with(format.magic)) return &format;
  }
  return nullptr;
}

std::unique_ptr<Codec> codec_for(std::string_view start) {
  const Format* format = format_of(start);
  return format != nullptr ? format->make() : nullptr;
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
      if (step == Step::damaged || step == Step::window_too_large) {
        damage_ = step == Step::damaged
                      ? "the compressed data is damaged"
                      : "it was compressed with a window larger than the limit (128 MiB for zstd, 256 MiB for xz)";
        ended_ = true;
      } else if (pending_.size() + out.size() < before || step == Step::frame_ended) {
        inside_frame_ = step == Step::more;
      } else {
        if (inside_frame_) damage_ = "the compressed data is truncated";
        ended_ = true;
      }
    }
    return wanted - out.size();
  }

  std::string damage() const override {
    std::string outer = source_->damage();
    return outer.empty() ? damage_ : outer;
  }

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
  return format_of(start) != nullptr;
}

std::unique_ptr<Stream> inflating_stream(std::unique_ptr<PeekableStream> compressed) {
  return std::make_unique<InflatingStream>(std::move(compressed));
}

std::optional<Bytes> inflate_all(ByteView compressed, std::size_t limit) {
  const std::unique_ptr<Codec> codec = codec_for(as_text(compressed));
  Bytes plain;
  while (codec && plain.size() <= limit) {
    const std::size_t before = plain.size();
    plain.resize(before + (256 << 10));
    ByteSpan out = ByteSpan(plain).subspan(before);
    const Step step = codec->inflate(compressed, out);
    plain.resize(plain.size() - out.size());
    if (step == Step::frame_ended && format_of(as_text(compressed)) == nullptr) return plain;
    if (step != Step::frame_ended && (step != Step::more || plain.size() == before)) break;
  }
  return std::nullopt;
}

}  // namespace inquest
