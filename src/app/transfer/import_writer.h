#pragma once

#include <future>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "app/transfer/batch_writer.h"

namespace inquest {

/// Stores one batch while the next is being filled. The store is created only when there is something to put in it.
class ImportWriter {
 public:
  /// `runtime_frames` are added to the store before any case.
  ImportWriter(std::string location, std::vector<std::string> runtime_frames, bool in_background)
      : location_(std::move(location)), runtime_frames_(std::move(runtime_frames)), in_background_(in_background) {}

  /// The batch that is being filled.
  RecordBatch& batch() { return filling_; }
  /// Starts to store that batch, and begins a new one. Throws if storing the previous batch failed.
  void start_writing();
  void finish();

  /// These may be used only after `finish`.
  void create_store() { store(); }
  const BatchWriter& totals() const { return writer_; }
  const Warnings& warnings() const { return warnings_; }

 private:
  Store& store();
  void add_runtime_frames(Store& target, const std::vector<std::string>& lines);
  void write();
  void wait();

  std::string location_;
  std::vector<std::string> runtime_frames_;
  bool in_background_;
  std::unique_ptr<Store> store_;
  RecordBatch filling_;
  RecordBatch writing_;
  BatchWriter writer_{Store::Matching::by_id};
  Warnings warnings_;
  /// Declared last, so that its destructor waits for the thread before the other members are destroyed.
  std::future<void> written_;
};

}  // namespace inquest
