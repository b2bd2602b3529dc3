#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/transfer/line_intake.h"
#include "signature/imported_site.h"
#include "store/store.h"

namespace inquest {

/// Stores the batches that a LineIntake fills, and adds up the outcomes.
class BatchWriter {
 public:
  explicit BatchWriter(Store::Matching matching = Store::Matching::by_crash) : matching_(matching) {}

  /// Chooses the missing sites by the store's runtime frames, including any that the batch itself brings.
  void write(Store& store, RecordBatch& batch);

  const AddOutcome& outcome() const { return outcome_; }
  std::size_t other_records() const { return other_records_; }

 private:
  void choose_sites(Store& store, RecordBatch& batch);

  Store::Matching matching_;
  std::vector<std::string> runtime_frames_;
  std::optional<ImportedSites> sites_;
  AddOutcome outcome_;
  std::size_t other_records_ = 0;
};

}  // namespace inquest
