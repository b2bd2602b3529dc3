#include "app/transfer/import_writer.h"

namespace inquest {

void ImportWriter::add(Record record, std::size_t weight) {
  // A host report's labels take far more room than their text.
  constexpr std::size_t expansion = 4;
  if (auto* incoming = std::get_if<Case>(&record)) {
    filling_.cases.push_back(std::move(*incoming));
    weight_ += weight;
  } else {
    filling_.others.push_back(std::move(std::get<SideRecord>(record)));
    weight_ += weight * expansion;
  }
}

bool ImportWriter::is_full() const {
  constexpr std::size_t max_batch_weight = 48 << 20;
  return weight_ >= max_batch_weight;
}

void ImportWriter::hand_over() {
  wait();
  std::swap(filling_, writing_);
  if (in_background_) {
    written_ = std::async(std::launch::async, [this] { write(); });
  } else {
    write();
  }
  filling_.cases.clear();
  filling_.others.clear();
  weight_ = 0;
}

void ImportWriter::finish() {
  hand_over();
  wait();
}

Store& ImportWriter::store() {
  if (!store_) store_ = open_store(location_, StoreAccess::create);
  return *store_;
}

void ImportWriter::write() {
  if (!writing_.cases.empty()) {
    const AddOutcome more = store().add(writing_.cases);
    outcome_.added += more.added;
    outcome_.duplicates += more.duplicates;
    outcome_.relabelled += more.relabelled;
  }
  if (!writing_.others.empty()) store().add_records(writing_.others);
  other_records_ += writing_.others.size();
}

void ImportWriter::wait() {
  if (written_.valid()) written_.get();
}

}  // namespace inquest
