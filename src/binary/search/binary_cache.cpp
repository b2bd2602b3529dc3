#include "binary/search/binary_cache.h"

#include "arch/architecture.h"
#include "base/text.h"
#include "binary/elf/elf_binary.h"
#include "binary/elf/elf_headers.h"
#include "binary/search/debug_id.h"
#include "binary/search/non_elf_files.h"

namespace inquest {

BinaryCache::BinaryCache(const SearchPaths& paths)
    : search_(std::make_shared<FileSearch>(paths)), non_elf_(std::make_shared<NonElfFiles>(*search_)) {}

BinaryCache::Found BinaryCache::open(const Module& module, const Architecture& architecture) {
  Found found;
  if (module.code_id.empty()) {
    FileSearch::Result result = search_->find_binary(module.path, module.build_id, module.is_program);
    found.refused = result.refused;
    if (result.file && elf_architecture(result.file->header()) == &architecture) {
      found.is_complete = !module.build_id.empty() && result.file->has_code();
      found.binary = make_elf_binary(std::move(result.file), architecture, search_);
    }
  } else {
    found.binary = non_elf_->windows_module(module, architecture);
    found.refused = non_elf_->file_with_same_name(module);
  }
  found.binary = non_elf_->with_symbol_file(found.binary, module, architecture);
  found.passed_over =
      non_elf_->passed_over(module, module.debug_id.empty() ? debug_id_of_build_id(module.build_id) : module.debug_id);
  return found;
}

BinaryCache::Found BinaryCache::find(const Module& module, const Architecture& architecture) {
  const std::string build = fmt::format("{}:{}", architecture.name, module.build_id);
  if (const auto known = by_build_id_.find(build); known != by_build_id_.end()) return known->second;
  // A build that is missing from one path may still be at another, so misses are remembered by path.
  const std::string place = build + ":" + module.path;
  if (const auto known = by_path_.find(place); known != by_path_.end()) return known->second;

  // Each entry holds up to three open files.
  constexpr std::size_t max_entries = 2000;
  if (by_path_.size() >= max_entries) {
    by_path_.clear();
    by_build_id_.clear();
  }
  const Found found = open(module, architecture);
  if (found.is_complete) by_build_id_[build] = found;
  return by_path_[place] = found;
}

const SearchPaths& BinaryCache::paths() const {
  return search_->paths();
}

const std::vector<BinaryCache::NamedFile>& BinaryCache::files_named(const std::string& path) {
  constexpr std::size_t max_names = 10'000;
  if (by_name_.size() >= max_names) by_name_.clear();
  const auto [entry, is_new] = by_name_.try_emplace(path);
  if (!is_new) return entry->second;
  for (const auto& file : search_->files_named(path)) {
    const std::string_view name = base_name(path);
    NamedFile named{.module = {{file->link_base(), file->link_base()}, file->path(), file->build_id()},
                    .architecture = elf_architecture(file->header()),
                    .has_other_name = base_name(file->path()) != name && file->soname() != name};
    if (!file->recorded_path().empty()) named.module.path = file->recorded_path();
    for (const GElf_Phdr& segment : file->segments()) {
      if (segment.p_type != PT_LOAD) continue;
      const Address end = saturating_add(segment.p_vaddr, segment.p_memsz);
      named.module.end = std::max(named.module.end, end);
      if ((segment.p_flags & PF_X) != 0) named.code.push_back({{segment.p_vaddr, end}, segment.p_offset});
    }
    named.module.is_program = file->soname().empty() && !contains(base_name(file->path()), ".so");
    if (named.architecture != nullptr && !named.code.empty()) entry->second.push_back(std::move(named));
  }
  return entry->second;
}

std::shared_ptr<Binary> BinaryCache::from_image(Bytes image, const Architecture& architecture) {
  auto file = ElfFile::from_image(std::move(image));
  return file ? make_elf_binary(std::move(file), architecture, search_) : nullptr;
}

}  // namespace inquest
