#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/file.h"

namespace inquest {

/// Files that persist between runs and can be regenerated, in $INQUEST_CACHE, else inquest/ in the user's cache folder.
/// An unusable cache is not an error: reads miss and writes are ignored.
class DiskCache {
 public:
  DiskCache();

  /// Moves the cache of this process to `folder`, with a limit of its own. An empty folder turns the cache off.
  static void relocate(std::string folder, std::uint64_t max_size);

  /// An O_PATH descriptor of the folder, for a child that can open no paths of its own. It is not open without a cache.
  File open_folder() const;

  /// Marks the entry as used; the least recently used entries are evicted first.
  std::optional<File> open(const std::string& name) const;
  void store(const std::string& name, ByteView content) const;
  /// Has `fill` write an entry of `size` bytes into an empty file. The entry is dropped if that returns false.
  void store(const std::string& name, std::uint64_t size, const std::function<bool(const File&)>& fill) const;
  /// Lets one process at a time make an entry. It waits for a minute at most. The lock ends when the file is closed.
  File lock(const std::string& name) const;
  /// Uses a single write, so that several processes can append to one entry.
  void append(const std::string& name, ByteView content) const;

 private:
  bool prepare() const;
  bool has_room_for(std::uint64_t size) const;
  void make_room(std::uint64_t needed) const;
  std::string path_of(const std::string& name) const;

  std::string folder_;
};

}  // namespace inquest
