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

/// Finds the files that are not ELF by their ids. A file with another id is never used.
class NonElfFiles {
 public:
  /// `search` must outlive it. The files are read when a module first needs them.
  explicit NonElfFiles(FileSearch& search) : search_(search) {}

  /// From its PE file and its PDB; null with neither.
  std::shared_ptr<Binary> windows_module(const Module& module, const Architecture& architecture);
  /// Adds the module's Breakpad symbols to `code`, which may be null, unless that has debug information of its own.
  std::shared_ptr<Binary> with_symbol_file(std::shared_ptr<Binary> code, const Module& module,
                                           const Architecture& architecture);
  /// A file of the module's name, which must be another build if the module was not found.
  std::string namesake(const Module& module);

 private:
  const std::string* find(const std::string& key);

  FileSearch& search_;
  std::optional<std::map<std::string, std::string>> paths_;
};

}  // namespace inquest
