#pragma once

#include "store/sqlite/dictionary.h"
#include "store/store.h"

namespace inquest {

/// Writes the rows of single cases. The caller holds the transaction.
/// Like its Dictionary, a CaseRows must be replaced after a rollback or a removal.
class CaseRows {
 public:
  explicit CaseRows(Database& database) : database_(database), dictionary_(database) {}

  void set_runtime_frames(std::vector<std::string> lines) { facts_.set_runtime_frames(std::move(lines)); }
  void add(const Store::NewCase& incoming, AddOutcome& outcome);
  /// Returns whether a label was given another value; nothing if there is no such case.
  std::optional<bool> merge(const CaseLabels& given);
  std::optional<ClusterMove> replace_derived(const std::string& id, const Derived& derived);
  void add(const HostReport& report);

  std::size_t cache_size() const { return dictionary_.cache_size(); }

 private:
  struct LabelKeys {
    std::optional<std::int64_t> host;
    std::int64_t label_set = 0;
  };

  LabelKeys write_labels(std::int64_t row, const Labels& labels);
  void write_facts(std::int64_t row, const std::string& id, const Circumstances& circumstances, const Derived& derived,
                   const CaseFacts& facts);

  Database& database_;
  Dictionary dictionary_;
  CaseFactsBuilder facts_;
};

}  // namespace inquest
