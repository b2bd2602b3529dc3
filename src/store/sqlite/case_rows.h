#pragma once

#include "store/sqlite/dictionary.h"
#include "store/store.h"

namespace inquest {

/// Writes the rows of single cases. The caller holds the transaction, and replaces this when it must the Dictionary.
class CaseRows {
 public:
  explicit CaseRows(Database& database) : database_(database), dictionary_(database) {}

  void add(const Store::NewCase& incoming, AddOutcome& outcome);
  /// Returns whether a label was given another value; nothing if there is no such case.
  std::optional<bool> merge(const CaseLabels& given);
  std::optional<ClusterMove> replace_derived(const std::string& id, const Derived& derived);
  void add(const HostReport& report);

  std::size_t remembered() const { return dictionary_.remembered(); }

 private:
  struct Place {
    std::optional<std::int64_t> host;
    std::int64_t label_set = 0;
  };

  Place write_labels(std::int64_t row, const Labels& labels);
  void write_facts(std::int64_t row, const std::string& id, const Circumstances& circumstances, const Derived& derived,
                   const CaseFacts& facts);

  Database& database_;
  Dictionary dictionary_;
  FactFinder facts_;
};

}  // namespace inquest
