#pragma once

#include <string>

#include "collect/outbox.h"
#include "collect/settings.h"

namespace inquest {

/// The compressed copy that is made of a core as it is read. It is deleted, unless it is kept.
class CoreDraft {
 public:
  /// The caller holds the slot's lock, so any draft that a killed collector left for that slot can be replaced.
  CoreDraft(const Directory& spool, const CollectSettings& settings, int slot);
  CoreDraft(const CoreDraft&) = delete;
  CoreDraft& operator=(const CoreDraft&) = delete;
  ~CoreDraft();

  const File& file() const { return file_; }
  std::uint64_t max_size() const { return max_size_; }

  /// Keeps the core if its cluster has too few, evicting cores from clusters that have more. Returns its path if kept.
  std::string keep(const SerializedCase& crash) const;

 private:
  Directory directory_;
  std::string name_;
  std::size_t per_cluster_;
  std::uint64_t quota_;
  File file_;
  std::uint64_t max_size_ = 0;
};

}  // namespace inquest
