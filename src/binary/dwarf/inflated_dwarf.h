#pragma once

#include <libelf.h>

#include <memory>

#include "base/disk_cache.h"
#include "binary/elf/elf_file.h"

namespace inquest {

/// The debug sections needed to symbolize addresses, decompressed into a separate ELF image. libdw would decompress
/// every section on every run, with a slower library. That is most of the cost of a large program's first dump.
class InflatedDwarf {
 public:
  /// The image's two parts, which are inflated and cached apart.
  enum class Region : std::uint8_t { main, location_lists };

  static bool is_needed_for(const ElfFile& file);
  /// Makes the cache's entry ahead of its use. Any thread may call this.
  static void fill_cache(const ElfFile& file, const DiskCache& cache, const std::string& key, Region region);
  /// Loads the image from the cache under `key`, or builds it and stores it there. An empty key disables caching.
  /// The file and the cache must outlive this object.
  InflatedDwarf(const ElfFile& file, const DiskCache& cache, const std::string& key);
  InflatedDwarf(const InflatedDwarf&) = delete;
  InflatedDwarf& operator=(const InflatedDwarf&) = delete;
  ~InflatedDwarf();

  /// Null if the sections are damaged, or claim to inflate past the limit.
  Elf* handle() const { return elf_; }
  ByteView bytes() const { return image_; }
  /// The location lists are zeros until this is called, as only variables need them.
  void load_location_lists();
  /// The image is this process's own copy, so it may be changed.
  ByteSpan section(std::string_view name) const;
  /// Gives the pages of the main region back to the cache, if they came from there. Any change to them is lost.
  void release_pages() const;

  /// .debug_str ends with this many unused bytes.
  static constexpr std::size_t spare_string_size = 32;

 private:
  bool load(Range region, const std::string& key);

  const ElfFile& file_;
  const DiskCache& cache_;
  std::string key_;
  /// The part of the image that is still to be loaded.
  Range location_lists_;
  ByteSpan image_;
  /// The size of the main region, if that is a mapping of the cache's entry.
  std::uint64_t mapped_size_ = 0;
  Elf* elf_ = nullptr;
};

}  // namespace inquest
