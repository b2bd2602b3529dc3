#pragma once

#include <map>

#include "store/clickhouse/case_row.h"
#include "store/clickhouse/connection.h"

namespace inquest::clickhouse {

/// There are no transactions, so a case's stack and modules are written before the one row that makes it exist.
class CaseWriter {
 public:
  explicit CaseWriter(const Connection& connection) : connection_(connection) {}

  void set_runtime_frames(std::vector<std::string> lines) { facts_.set_runtime_frames(std::move(lines)); }
  AddOutcome add(std::span<const Store::NewCase> cases);
  std::size_t add_labels(std::span<const CaseLabels> labels);
  std::vector<ClusterMove> replace_derived(std::span<const EncodedCase> cases);

 private:
  using Sources = std::map<std::uint64_t, const Derived*>;

  /// Drops the sources whose rows are already in the table.
  void keep_new(Sources& sources, std::string_view table, std::string_view key) const;
  void write_shared(Sources stacks, Sources modules) const;
  /// Applies `change` to each existing row, and inserts the result as its next version. The ids are SQL literals.
  void rewrite(const std::vector<std::string>& ids, const std::function<void(CaseRow&)>& change,
               const std::function<void()>& before_insert) const;

  const Connection& connection_;
  CaseFactsBuilder facts_;
};

}  // namespace inquest::clickhouse
