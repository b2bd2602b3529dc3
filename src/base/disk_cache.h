#pragma once

#include <optional>
#include <string>

#include "base/file.h"

namespace inquest {

/// Files that outlive a run and can always be made again, in $INQUEST_CACHE, else inquest/ in the user's cache folder.
/// A cache that cannot be used is no error: it holds nothing and takes nothing.
class DiskCache {
 public:
  DiskCache();

  /// Counts as a use: the entries used longest ago are the first to go.
  std::optional<File> open(const std::string& name) const;
  void store(const std::string& name, ByteView content) const;
  /// In one write, so that several processes can add to one entry.
  void append(const std::string& name, ByteView content) const;

 private:
  bool prepare() const;
  void make_room(std::uint64_t needed) const;
  std::string path_of(const std::string& name) const;

  std::string folder_;
};

}  // namespace inquest
