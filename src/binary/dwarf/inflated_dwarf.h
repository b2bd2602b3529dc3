#pragma once

#include <libelf.h>

#include <memory>

#include "base/disk_cache.h"
#include "binary/elf/elf_file.h"

namespace inquest {

/// The debug sections that naming code needs, inflated, as an ELF image of their own. libdw would inflate every
/// section, with a slower library, on every run; that is most of the cost of a large program's first dump.
class InflatedDwarf {
 public:
  static bool is_needed_for(const ElfFile& file);
  /// Taken from the cache under `key`, or made and left there; an empty key keeps it out of the cache.
  InflatedDwarf(const ElfFile& file, const DiskCache& cache, const std::string& key);
  InflatedDwarf(const InflatedDwarf&) = delete;
  InflatedDwarf& operator=(const InflatedDwarf&) = delete;
  ~InflatedDwarf();

  /// Null if the sections are damaged, or claim to inflate past the limit.
  Elf* handle() const { return elf_; }

 private:
  bool map_cached(const DiskCache& cache, const std::string& key);
  void adopt(ByteSpan image);

  ByteSpan image_;
  Elf* elf_ = nullptr;
};

}  // namespace inquest
