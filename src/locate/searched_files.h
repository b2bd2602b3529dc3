#pragma once

#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "binary/search/search_paths.h"
#include "input/inputs.h"
#include "locate/images/code_image.h"

namespace inquest {

/// The files of one search. They may be more than memory holds, so past a budget each is closed after its turn and
/// opened again for the next pass.
class SearchedFiles {
 public:
  /// One image of one file, whether or not that is open.
  struct ImageId {
    std::size_t file = 0;
    std::size_t image = 0;

    auto operator<=>(const ImageId&) const = default;
  };

  /// Counts the files, and records those that fail, in `result`. Only images for `architecture` are visited, if it is
  /// set.
  SearchedFiles(const std::vector<std::string>& paths, const SearchPaths& debug_paths, const Architecture* architecture,
                LocateResult& result);

  /// An error in `visit` fails only the image's file. If `visit` returns true, that file stays open from then on.
  void for_each(const std::function<bool(CodeImage&, ImageId)>& visit);
  /// The same for some images, which must be sorted.
  void for_each_of(std::span<const ImageId> ids, const std::function<bool(CodeImage&, ImageId)>& visit);
  /// Visits each image that may refer to the symbol, and keeps it open, for as long as `visit` returns true.
  void for_each_importer(const std::string& symbol, const std::function<bool(CodeImage&)>& visit);
  /// Runs `action`. Symbols are read lazily, so damage may show at any time; the error then fails only that file.
  void guard(const CodeImage& image, const std::function<void()>& action);

  /// These three are known after the first pass.
  std::size_t code_size() const { return code_size_; }
  const std::set<const Architecture*>& architectures() const { return architectures_; }
  bool has_only_other_architectures() const { return architectures_.empty() && result_.files_searched > 0; }

 private:
  struct Entry {
    Input input;
    CodeImages images;
    bool was_opened = false;
    bool is_unusable = false;
    bool stays_open = false;
    /// The hashes of the symbols that a closed file refers to, sorted.
    std::optional<std::vector<std::uint32_t>> imports;
  };

  bool open(Entry& entry);
  void put_aside(Entry& entry);
  void add_failure(const std::string& path, const Error& error);
  bool may_import(Entry& entry, const std::string& symbol);

  std::vector<std::string> debug_files_;
  DebugSources debug_;
  std::vector<Entry> entries_;
  const Architecture* architecture_;
  LocateResult& result_;
  std::size_t open_size_ = 0;
  std::size_t code_size_ = 0;
  std::set<const Architecture*> architectures_;
};

}  // namespace inquest
