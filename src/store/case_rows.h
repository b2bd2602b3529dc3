#pragma once

#include "store/sqlite.h"
#include "store/store.h"

namespace inquest {

/// Reads and writes the rows of single cases. The caller holds the transaction.
class CaseRows {
 public:
  explicit CaseRows(Database& database) : database_(database) {}

  void add(const EncodedCase& incoming, AddOutcome& outcome);
  /// Returns whether the case changed cluster.
  bool replace_derived(const EncodedCase& incoming);
  Case load(const std::string& id);

 private:
  std::int64_t row_of(const std::string& id);
  Circumstances read_circumstances(std::int64_t row);
  void write_circumstances(std::int64_t row, const Circumstances& circumstances);
  /// Returns the cluster's id.
  std::string write_derived(std::int64_t row, const Bytes& encoded);

  std::optional<std::int64_t> name_number(const std::string& name);
  bool is_shared(const std::string& key, const std::string& value);
  /// The number of the set that `content` describes; `fill` adds its rows if it is new.
  template <typename Fill>
  std::int64_t set_number(const std::string& content, const Fill& fill);
  std::int64_t module_set(std::vector<ModuleIdentity> modules);
  std::int64_t stack_set(const std::vector<Frame>& frames);

  Database& database_;
};

}  // namespace inquest
