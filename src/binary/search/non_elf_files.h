#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binary/binary.h"
#include "binary/search/file_search.h"
#include "model/process.h"

namespace inquest {

/// Where a PE, PDB or Breakpad .sym file belongs in a symbol store, as NAME/ID/NAME; nothing for any other file.
std::optional<std::string> symbol_store_key(const std::string& path);

/// Finds PE, PDB and Breakpad files by their ids. A file with another id is never used.
class NonElfFiles {
 public:
  /// `search` must outlive this object. The files are read when a module first needs them.
  explicit NonElfFiles(FileSearch& search) : search_(search) {}

  /// Reads the module from its PE file and its PDB; null if neither is found.
  std::shared_ptr<Binary> windows_module(const Module& module, const Architecture& architecture);
  /// Adds the module's Breakpad symbols to `code`, unless `code` has its own debug information. `code` may be null.
  std::shared_ptr<Binary> with_symbol_file(std::shared_ptr<Binary> code, const Module& module,
                                           const Architecture& architecture);
  /// A file with the module's name. If the module was not found, this file is another build.
  std::string file_with_same_name(const Module& module);

  /// Says of each file that has the module's name why it could not be used.
  std::vector<std::string> passed_over(const Module& module, const std::string& debug_id);

 private:
  const std::string* find(const std::string& key);

  FileSearch& search_;
  /// By the stem of their names.
  std::multimap<std::string, std::string> unreadable_;
  std::optional<std::map<std::string, std::string>> paths_;
};

}  // namespace inquest
