#pragma once

#include <unordered_map>

#include "base/disk_cache.h"
#include "binary/binary.h"

namespace inquest {

/// A disk cache of the source frames at each address of one debug file.
class CachedAnswers {
 public:
  CachedAnswers(const DiskCache& cache, std::string key);

  bool empty() const { return size_ == 0; }
  std::optional<std::vector<SourceFrame>> find(Address address) const;
  void add(Address address, const std::vector<SourceFrame>& frames);

 private:
  const DiskCache& cache_;
  std::string key_;
  std::optional<MappedFile> file_;
  std::unordered_map<Address, ByteView> records_;
  std::uint64_t size_ = 0;
};

}  // namespace inquest
