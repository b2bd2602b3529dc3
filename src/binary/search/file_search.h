#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binary/elf/elf_file.h"
#include "binary/search/search_paths.h"

namespace inquest {

/// Whether the text is hexadecimal of a sensible length, and so safe in a path or a URL.
bool is_build_id(std::string_view text);
/// ".build-id/ab/cdef", the place of a binary in a store. Its debug file has ".debug" added.
std::string build_id_path(const std::string& build_id);

/// Finds ELF files by build id. A file with another build id is never returned.
class FileSearch {
 public:
  explicit FileSearch(SearchPaths paths);

  const SearchPaths& paths() const { return paths_; }
  /// What is not ELF in the folders that the user named and in the local store; then --exe and the files beside it.
  std::vector<std::string> files_that_may_be_foreign();

  struct Result {
    std::unique_ptr<ElfFile> file;
    /// A file that was in the expected place, but is another build.
    std::string refused;
  };

  /// The file that was loaded from `path`, or failing that its debug file. With no build id, only the path counts.
  Result find_binary(const std::string& path, const std::string& build_id, bool is_program);
  /// The file with the DWARF of a binary that has none; failing that, one with the symbol table that it lacks.
  std::unique_ptr<ElfFile> find_debug_file(const ElfFile& binary);
  /// The file that dwz shares between debug files. `name` is the path that `user` gives for it.
  std::unique_ptr<ElfFile> find_shared_file(const std::string& build_id, const ElfFile& user, const std::string& name);

 private:
  /// Is given each file found, and says whether the search is over.
  using Take = std::function<bool(std::unique_ptr<ElfFile>)>;

  /// What the folders that the user named hold.
  struct FolderIndex {
    std::multimap<std::string, std::string> by_build_id;
    std::vector<std::string> not_elf;
  };

  const FolderIndex& folder_index();
  /// Opens a path as the dump's process would have seen it.
  std::unique_ptr<ElfFile> open_recorded(const std::string& path) const;
  /// Opens a path that is absolute, or relative to the file's folder, on the side of the sysroot where that file is.
  std::unique_ptr<ElfFile> open_from(const ElfFile& file, const std::string& path) const;
  bool search_by_build_id(const std::string& build_id, const Take& take);
  bool search_by_debug_link(const ElfFile& binary, const Take& take) const;
  std::unique_ptr<ElfFile> download(const std::string& build_id, bool debug_file) const;

  SearchPaths paths_;
  File root_;
  std::optional<FolderIndex> folder_index_;
};

}  // namespace inquest
