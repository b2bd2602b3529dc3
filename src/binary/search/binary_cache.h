#pragma once

#include <map>
#include <memory>
#include <string>

#include "binary/binary.h"
#include "binary/search/search_paths.h"
#include "model/process.h"

namespace inquest {

class FileSearch;
class NonElfFiles;

/// Opens each build once, so that a population of dumps shares the cost of its symbols.
class BinaryCache {
 public:
  explicit BinaryCache(const SearchPaths& paths);

  struct Found {
    /// Null if no file of this build is available.
    std::shared_ptr<Binary> binary;
    /// A file that was in the expected place, but is another build.
    std::string refused;
    /// Symbol files with the module's name that could not be used, each as a sentence.
    std::vector<std::string> passed_over;
    /// The file is verified as this build and has its code, so no other path needs to be searched.
    bool is_complete = false;
  };

  Found find(const Module& module, const Architecture& architecture);
  /// A file that a log's module may be.
  struct NamedFile {
    /// At the address that it was linked for.
    Module module;
    const Architecture* architecture = nullptr;
    struct Code : Range {
      std::uint64_t file_offset = 0;
    };
    /// Its executable segments.
    std::vector<Code> code;
    /// It is --exe, and has another name than the one that was asked for.
    bool has_other_name = false;
  };

  /// As `FileSearch::files_named`. The result is valid until the next call.
  const std::vector<NamedFile>& files_named(const std::string& path);
  const SearchPaths& paths() const;

  /// For the vDSO, which has no file.
  std::shared_ptr<Binary> from_image(Bytes image, const Architecture& architecture);

 private:
  Found open(const Module& module, const Architecture& architecture);

  std::shared_ptr<FileSearch> search_;
  std::shared_ptr<NonElfFiles> non_elf_;
  std::map<std::string, Found> by_build_id_;
  std::map<std::string, Found> by_path_;
  std::map<std::string, std::vector<NamedFile>> by_name_;
};

}  // namespace inquest
