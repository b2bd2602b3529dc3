#include "binary/binary_cache.h"

#include <filesystem>

#include "base/text.h"
#include "binary/elf_binary.h"
#include "binary/foreign_files.h"

namespace inquest {
namespace {

std::vector<std::string> places_of_foreign_files(const FileSearch& search) {
  std::vector<std::string> places = search.folders();
  if (search.paths().executable.empty()) return places;
  places.push_back(search.paths().executable);
  for (const char* extension : {".pdb", ".sym"})
    places.push_back(std::filesystem::path(search.paths().executable).replace_extension(extension));
  return places;
}

bool is_for(const ElfFile& file, const Architecture& architecture) {
  const auto machine = file.header().e_machine;
  return machine == (architecture.cpu == Cpu::x86_64   ? EM_X86_64
                     : architecture.cpu == Cpu::x86_32 ? EM_386
                                                       : EM_AARCH64);
}

}  // namespace

BinaryCache::BinaryCache(const SearchPaths& paths)
    : search_(std::make_shared<FileSearch>(paths)),
      foreign_(std::make_shared<ForeignFiles>(places_of_foreign_files(*search_))) {}

BinaryCache::Found BinaryCache::open(const Module& module, const Architecture& architecture) {
  Found found;
  if (module.code_id.empty()) {
    FileSearch::Result result = search_->find_binary(module.path, module.build_id, module.is_program);
    found.refused = result.refused;
    if (result.file && is_for(*result.file, architecture)) {
      found.is_complete = !module.build_id.empty() && result.file->has_code();
      found.binary = make_elf_binary(std::move(result.file), architecture, search_);
    }
  } else {
    found.binary = foreign_->windows_module(module, architecture);
    found.refused = foreign_->namesake(module);
  }
  found.binary = foreign_->with_symbol_file(found.binary, module, architecture);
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

std::shared_ptr<Binary> BinaryCache::from_image(Bytes image, const Architecture& architecture) {
  auto file = ElfFile::from_image(std::move(image));
  return file ? make_elf_binary(std::move(file), architecture, search_) : nullptr;
}

}  // namespace inquest
