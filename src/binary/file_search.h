#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binary/elf_file.h"
#include "binary/search_paths.h"

namespace inquest {

/// Finds ELF files by build id. A file with another build id is never returned.
class FileSearch {
 public:
  explicit FileSearch(SearchPaths paths) : paths_(std::move(paths)) {}

  const SearchPaths& paths() const { return paths_; }
  /// The folders that the user named, then the local store.
  std::vector<std::string> folders() const;

  struct Result {
    std::unique_ptr<ElfFile> file;
    /// A file that was in the expected place, but is another build.
    std::string refused;
  };

  /// The file that was loaded from `path`, or failing that its debug file. With no build id, only the path counts.
  Result find_binary(const std::string& path, const std::string& build_id, bool is_program);
  /// The separate debug file of a stripped binary.
  std::unique_ptr<ElfFile> find_debug_file(const ElfFile& binary);
  /// A file with DWARF and this build id, such as the one that dwz shares between debug files.
  std::unique_ptr<ElfFile> find_debug_file(const std::string& build_id);

 private:
  std::vector<std::string> paths_by_build_id(const std::string& build_id);

  SearchPaths paths_;
  std::optional<std::multimap<std::string, std::string>> symbol_folder_index_;
};

}  // namespace inquest
