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
/// ".build-id/ab/cdef": a binary's path in a store. Its debug file has the suffix ".debug".
std::string build_id_path(const std::string& build_id);

/// Finds ELF files by build id. A file with another build id is never returned.
class FileSearch {
 public:
  explicit FileSearch(SearchPaths paths);

  const SearchPaths& paths() const { return paths_; }
  /// Possible PE, PDB and Breakpad files: from the --symbols folders and the local store, then --exe and its folder.
  std::vector<std::string> non_elf_candidates();

  struct Result {
    std::unique_ptr<ElfFile> file;
    /// A file that was in the expected place, but is another build.
    std::string refused;
  };

  /// The file that was loaded from `path`, or failing that its debug file. With no build id, only the path counts.
  Result find_binary(const std::string& path, const std::string& build_id, bool is_program);
  /// For a log, which gives a path or only a name: the files that it may mean. The first are those that the user gave.
  std::vector<std::unique_ptr<ElfFile>> files_named(const std::string& path);

  /// Finds the separate debug file of a binary without DWARF, or else a file with the symbol table that it lacks.
  std::unique_ptr<ElfFile> find_debug_file(const ElfFile& binary);
  /// Finds a dwz supplementary file. `name` is the path in the .gnu_debugaltlink section of `user`.
  std::unique_ptr<ElfFile> find_shared_file(const std::string& build_id, const ElfFile& user, const std::string& name);

 private:
  /// Called with each file that is found. Returns true to end the search.
  using Take = std::function<bool(std::unique_ptr<ElfFile>)>;

  /// The contents of the folders that the user named.
  struct FolderIndex {
    std::multimap<std::string, std::string> by_build_id;
    std::multimap<std::string, std::string, std::less<>> by_name;
    std::vector<std::string> not_elf;
  };

  const FolderIndex& folder_index();
  /// Opens a path as the dump's process would have seen it.
  std::unique_ptr<ElfFile> open_recorded(const std::string& path) const;
  /// Opens a path that is absolute or relative to the file's folder. If the file is in the sysroot, so is the path.
  std::unique_ptr<ElfFile> open_from(const ElfFile& file, const std::string& path) const;
  bool search_by_build_id(const std::string& build_id, const Take& take);
  bool search_by_debug_link(const ElfFile& binary, const Take& take) const;
  std::unique_ptr<ElfFile> download(const std::string& build_id, bool debug_file) const;

  SearchPaths paths_;
  File root_;
  /// The folder of the last program that was looked for.
  std::string program_folder_;
  std::optional<FolderIndex> folder_index_;
};

}  // namespace inquest
