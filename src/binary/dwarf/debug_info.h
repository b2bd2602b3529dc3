#pragma once

#include "binary/cached_answers.h"
#include "binary/dwarf/debug_scopes.h"
#include "binary/dwarf/dwarf_index.h"
#include "binary/dwarf/inflated_dwarf.h"
#include "binary/search/file_search.h"

namespace inquest {

/// One file's DWARF. It is opened only for an address that is not in the disk cache.
class DebugInfo {
 public:
  /// `file` and `search` must outlive this object.
  DebugInfo(const ElfFile& file, FileSearch& search);

  /// As `DwarfIndex::describe`.
  std::vector<SourceFrame> describe(Address address, std::string_view symbol);
  /// Null if it has no .debug_frame.
  Dwarf_CFI* debug_frame();
  /// Inflated, once `index` has been called.
  ByteView section(std::string_view name) const;
  /// Both are null if the DWARF is damaged.
  DwarfIndex* index();
  DebugScopes* scopes(const Declarations::FindCode& find_code);
  /// dwz's supplementary file; null if there is none.
  const ElfFile* shared_file();
  /// As `Binary::problems`.
  std::vector<std::string> problems() const;

  /// The stored size of its .debug_info, if it has not been opened and the cache has no answers for it; otherwise 0.
  std::uint64_t unread_size() const;
  /// Waits until no other process holds this lock, for `FirstReading`.
  File lock() const { return cache_.lock(answers_key_); }
  /// Takes up the answers that other processes have cached since this object was made.
  void reload_answers();
  /// Inflates the region into the cache, and indexes the main one. Each region may be prepared on a thread of its own.
  void prepare(InflatedDwarf::Region region);

 private:
  struct Opened {
    Opened(const ElfFile& file, const DiskCache& cache);

    std::optional<InflatedDwarf> inflated;
    std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf{nullptr, dwarf_end};
  };

  Dwarf* dwarf();
  void release_pages();

  // Members are destroyed in reverse order, so each may refer only to those above it.
  const ElfFile& file_;
  FileSearch& search_;
  DiskCache cache_;
  std::string answers_key_;
  std::optional<CachedAnswers> answers_;
  std::unique_ptr<ElfFile> shared_file_;
  std::optional<Opened> shared_;
  std::optional<Opened> main_;
  std::optional<DwarfIndex> index_;
  std::optional<DebugScopes> scopes_;
  bool lacks_shared_file_ = false;
};

}  // namespace inquest
