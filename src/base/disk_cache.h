#pragma once

#include <optional>
#include <string>

#include "base/file.h"

namespace inquest {

/// Files that persist between runs and can be regenerated, in $INQUEST_CACHE, else inquest/ in the user's cache folder.
/// An unusable cache is not an error: reads miss and writes are ignored.
class DiskCache {
 public:
  DiskCache();

  /// Marks the entry as used; the least recently used entries are evicted first.
  std::optional<File> open(const std::string& name) const;
  void store(const std::string& name, ByteView content) const;
  /// Uses a single write, so that several processes can append to one entry.
  void append(const std::string& name, ByteView content) const;

 private:
  bool prepare() const;
  void make_room(std::uint64_t needed) const;
  std::string path_of(const std::string& name) const;

  std::string folder_;
};

}  // namespace inquest
