#pragma once

#include <future>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "codec/record_line.h"
#include "store/store.h"

namespace inquest {

/// Stores one batch while the next is being filled. The store is made only when there is something to put in it.
class ImportWriter {
 public:
  ImportWriter(std::string location, bool in_background)
      : location_(std::move(location)), in_background_(in_background) {}

  /// `weight` is about how much memory the record takes.
  void add(Record record, std::size_t weight);
  bool is_full() const;
  /// Starts to store what has been added. It throws if the batch before failed.
  void hand_over();
  void finish();

  /// These may be used only after `finish`.
  void create_store() { store(); }
  const AddOutcome& outcome() const { return outcome_; }
  std::size_t other_records() const { return other_records_; }

 private:
  struct Records {
    std::vector<Case> cases;
    std::vector<SideRecord> others;
  };

  Store& store();
  void write();
  void wait();

  std::string location_;
  bool in_background_;
  std::unique_ptr<Store> store_;
  Records filling_;
  Records writing_;
  std::size_t weight_ = 0;
  AddOutcome outcome_;
  std::size_t other_records_ = 0;
  /// Last, so that it is waited for before the rest goes.
  std::future<void> written_;
};

}  // namespace inquest
