#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/time.h"
#include "collect/privileges.h"

namespace inquest {

/// An open directory, accessed with its owner's permissions. Symbolic links in it are never followed. Errors name the
/// file.
class Directory {
 public:
  struct Entry {
    std::string name;
    /// The space used on disk.
    std::uint64_t size = 0;
    /// In nanoseconds.
    std::int64_t modified = 0;
  };

  /// Creates the directory if it is missing. Refuses a world-writable one.
  static Directory make(const std::string& path);
  Directory subdirectory(const std::string& name) const;
  /// A subdirectory that belongs to `user`, for a sandboxed child. It is not open if it cannot be made.
  File subdirectory_for(const std::string& name, Account user) const;

  int descriptor() const { return handle_.descriptor(); }
  Account owner() const { return owner_; }
  std::string path_of(const std::string& name) const { return path_ + "/" + name; }

  /// Regular files, oldest first, without those whose names start with a dot.
  std::vector<Entry> list() const;
  /// These two open a file for reading and writing.
  std::optional<File> open(const std::string& name) const;
  File open_or_create(const std::string& name) const;
  /// Writes atomically, and syncs to disk. Concurrent writers must hold a lock.
  void write_durably(const std::string& name, std::string_view content) const;
  void move(const std::string& name, const Directory& target, const std::string& new_name) const;
  void remove(const std::string& name) const;
  /// The free space, less a reserve of 5% of the disk or 1 GiB, whichever is smaller.
  std::uint64_t usable_space() const;

  /// The lock lasts until the file is closed, however the process ends.
  File lock(const std::string& name) const;
  std::optional<File> try_lock(const std::string& name) const;

 private:
  Directory(File handle, std::string path);

  File handle_;
  std::string path_;
  Account owner_;
};

/// Reads a small fixed-size record at the start of a file. It is rewritten in place, which works on a full disk.
template <typename Record>
Record read_record(const File& file) {
  Record record{};
  return file.read_at(0, writable_bytes(record)) == sizeof record ? record : Record{};
}

bool write_at_start(const File& file, ByteView bytes);

}  // namespace inquest
