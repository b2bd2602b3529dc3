#include "base/compression.h"

#include <zstd.h>

#include <memory>

namespace inquest {

Bytes compress(ByteView plain) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  Bytes compressed(ZSTD_compressBound(plain.size()));
  const std::size_t size =
      ZSTD_compress2(context.get(), compressed.data(), compressed.size(), plain.data(), plain.size());
  if (ZSTD_isError(size) != 0) fail("cannot compress: {}", ZSTD_getErrorName(size));
  compressed.resize(size);
  return compressed;
}

Bytes decompress(ByteView compressed, std::uint64_t limit) {
  const std::uint64_t declared = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
  if (declared > limit) fail("the compressed data is damaged, or larger than the limit of {} bytes", limit);
  Bytes plain(declared);
  const std::size_t size = ZSTD_decompress(plain.data(), plain.size(), compressed.data(), compressed.size());
  if (ZSTD_isError(size) != 0) fail("the compressed data is damaged: {}", ZSTD_getErrorName(size));
  return plain;
}

}  // namespace inquest
