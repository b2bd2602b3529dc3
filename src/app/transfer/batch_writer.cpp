#include "app/transfer/batch_writer.h"

namespace inquest {

void BatchWriter::choose_sites(Store& store, RecordBatch& batch) {
  if (batch.without_site.empty()) return;
  if (std::vector<std::string> lines = store.runtime_frames(); !sites_ || lines != runtime_frames_) {
    sites_.emplace(RuntimeFrames(lines));
    runtime_frames_ = std::move(lines);
  }
  for (const std::size_t index : batch.without_site) sites_->assign(batch.cases[index].derived);
}

void BatchWriter::write(Store& store, RecordBatch& batch) {
  if (!batch.others.empty()) store.add_records(batch.others);
  other_records_ += batch.others.size();
  if (batch.cases.empty()) return;
  choose_sites(store, batch);
  const AddOutcome more = store.add(batch.cases, matching_);
  outcome_.added += more.added;
  outcome_.duplicates += more.duplicates;
  outcome_.relabelled += more.relabelled;
}

}  // namespace inquest
