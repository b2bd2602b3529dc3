#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/time.h"
#include "collect/privileges.h"

namespace inquest {

/// An open folder, used with its owner's rights. No link in it is ever followed. Errors name the file.
class Directory {
 public:
  struct Entry {
    std::string name;
    /// What it takes on disk.
    std::uint64_t size = 0;
    /// In nanoseconds.
    std::int64_t modified = 0;
  };

  /// Makes it if need be. Refuses one that others could write in.
  static Directory make(const std::string& path);
  Directory subfolder(const std::string& name) const;

  int descriptor() const { return handle_.descriptor(); }
  Account owner() const { return owner_; }
  std::string path_of(const std::string& name) const { return path_ + "/" + name; }

  /// Regular files, oldest first, without those whose names start with a dot.
  std::vector<Entry> list() const;
  /// Both open for reading and writing.
  std::optional<File> open(const std::string& name) const;
  File open_or_create(const std::string& name) const;
  /// The file appears whole, and is on disk when this returns. Writers must take turns.
  void write_durably(const std::string& name, std::string_view content) const;
  void move(const std::string& name, const Directory& target, const std::string& new_name) const;
  void remove(const std::string& name) const;
  /// What may be used without coming near to filling the disk.
  std::uint64_t room() const;

  /// The lock lasts until the file is closed, however the process ends.
  File lock(const std::string& name) const;
  std::optional<File> try_lock(const std::string& name) const;

 private:
  Directory(File handle, std::string path);

  File handle_;
  std::string path_;
  Account owner_;
};

/// A small fixed record at the start of a file. It is rewritten in place, which works on a full disk.
template <typename Record>
Record read_record(const File& file) {
  Record record{};
  return file.read_at(0, writable_bytes(record)) == sizeof record ? record : Record{};
}

bool write_at_start(const File& file, ByteView bytes);

}  // namespace inquest
