#include "binary/dwarf/debug_section.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

namespace inquest {
namespace {

constexpr std::uint32_t zstd_compression = 2;
constexpr std::size_t piece_size = 256 << 10;

/// Reads a section's stored bytes from the file, because mapped pages would count towards this process's memory.
class StoredPieces {
 public:
  StoredPieces(const ElfFile& file, ByteView stored) : file_(file), rest_(stored) {}

  /// Empty at the end.
  ByteSpan next() {
    const ByteView wanted = rest_.first(std::min(rest_.size(), piece_size));
    rest_ = rest_.subspan(wanted.size());
    piece_.resize(wanted.size());
    if (file_.file().descriptor() < 0) {
      std::ranges::copy(wanted, piece_.begin());
    } else {
      piece_.resize(file_.file().read_at(wanted.data() - file_.bytes().data(), piece_));
    }
    return piece_;
  }

 private:
  const ElfFile& file_;
  ByteView rest_;
  Bytes piece_;
};

/// Returns false once it has had enough.
using TakePiece = std::function<bool(ByteView)>;

bool inflate_zlib(StoredPieces& stored, const TakePiece& take) {
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_ZLIB;
  Bytes out(piece_size);
  while (state->block_state != ISAL_BLOCK_FINISH) {
    if (state->avail_in == 0) {
      const ByteSpan in = stored.next();
      state->next_in = in.data();
      state->avail_in = static_cast<std::uint32_t>(in.size());
    }
    const std::uint32_t available = state->avail_in;
    state->next_out = out.data();
    state->avail_out = piece_size;
    if (isal_inflate(state.get()) != ISAL_DECOMP_OK) return false;
    const std::size_t count = piece_size - state->avail_out;
    const bool is_stuck = count == 0 && state->avail_in == available && state->block_state != ISAL_BLOCK_FINISH;
    if (is_stuck || !take(ByteView(out).first(count))) return false;
  }
  return true;
}

bool inflate_zstd(StoredPieces& stored, const TakePiece& take) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state(ZSTD_createDCtx(), ZSTD_freeDCtx);
  Bytes bytes(piece_size);
  std::size_t pending = 1;
  for (ByteView piece; state && !(piece = stored.next()).empty();) {
    for (ZSTD_inBuffer in{piece.data(), piece.size(), 0}; in.pos < in.size;) {
      ZSTD_outBuffer out{bytes.data(), bytes.size(), 0};
      pending = ZSTD_decompressStream(state.get(), &out, &in);
      if (ZSTD_isError(pending) != 0 || !take(ByteView(bytes).first(out.pos))) return false;
    }
  }
  return pending == 0;
}

}  // namespace

bool inflate_section(const ElfFile& file, const DebugSection& section,
                     const std::function<void(std::uint64_t, ByteView)>& take) {
  std::uint64_t done = 0;
  const TakePiece take_within_size = [&](ByteView piece) {
    if (piece.size() > section.size - done) return false;
    take(std::exchange(done, done + piece.size()), piece);
    return true;
  };
  StoredPieces stored(file, section.stored);
  const bool is_intact = section.compression == ELFCOMPRESS_ZLIB   ? inflate_zlib(stored, take_within_size)
                         : section.compression == zstd_compression ? inflate_zstd(stored, take_within_size)
                                                                   : take_within_size(section.stored);
  return is_intact && done == section.size;
}

}  // namespace inquest
