#pragma once

#include <memory>
#include <string>

#include "base/file.h"

namespace inquest {

/// Bytes that are written once and then read. Past 16 MiB they are kept in a temporary file.
class SpillBuffer {
 public:
  void append(std::string_view piece);
  /// Call this once, before `bytes`.
  void finish();
  ByteView bytes() const { return mapped_ ? mapped_->bytes() : as_bytes(pending_); }

 private:
  void spill();

  std::string pending_;
  File file_;
  std::unique_ptr<MappedFile> mapped_;
};

}  // namespace inquest
