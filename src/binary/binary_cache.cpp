#include "binary/binary_cache.h"

#include "binary/elf_binary.h"

namespace inquest {

BinaryCache::BinaryCache(const SearchPaths& paths) : search_(std::make_shared<FileSearch>(paths)) {}

BinaryCache::Found BinaryCache::find(const Module& module, const Architecture& architecture) {
  if (const auto known = by_build_id_.find(module.build_id); known != by_build_id_.end()) return known->second;
  // A build that is missing from one path may still be at another, so misses are remembered by path.
  const std::string place = module.build_id + ":" + module.path;
  if (const auto known = by_path_.find(place); known != by_path_.end()) return known->second;

  // Each entry holds up to three open files.
  constexpr std::size_t max_entries = 2000;
  if (by_path_.size() >= max_entries) {
    by_path_.clear();
    by_build_id_.clear();
  }
  FileSearch::Result result = search_->find_binary(module.path, module.build_id, module.is_program);
  Found found{.refused = result.refused};
  if (result.file) {
    const bool complete = !module.build_id.empty() && result.file->has_code();
    found.binary = make_elf_binary(std::move(result.file), architecture, search_);
    if (complete) by_build_id_[module.build_id] = found;
  }
  return by_path_[place] = found;
}

std::shared_ptr<Binary> BinaryCache::from_image(Bytes image, const Architecture& architecture) {
  auto file = ElfFile::from_image(std::move(image));
  return file ? make_elf_binary(std::move(file), architecture, search_) : nullptr;
}

}  // namespace inquest
