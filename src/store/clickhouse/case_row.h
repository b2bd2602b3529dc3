#pragma once

#include "store/case_facts.h"
#include "store/clickhouse/row_binary.h"
#include "store/store.h"

namespace inquest::clickhouse {

/// The columns of `case_rows` that hold a case's circumstances. The prefix c_ avoids clashes with the views' columns.
struct CircumstanceColumns {
  std::string path;
  std::string host;
  /// -1 if the case has no time.
  std::int64_t time = -1;
  std::uint8_t time_source = 0;
  /// The labels, except `host`.
  std::vector<std::string> keys;
  std::vector<std::string> values;

  static constexpr std::string_view names = "c_path, c_host, c_time, c_time_source, c_keys, c_values";

  static CircumstanceColumns of(const Circumstances& circumstances);
  Circumstances to_circumstances() const;
  void read(Answer& answer) { answer.read(path, host, time, time_source, keys, values); }
};

/// Rows can be large, and a server holds a block of them for each part that it reads.
constexpr std::string_view small_blocks = "&max_block_size=1024";

/// One row of `case_rows`. A case is changed by adding its row again with a higher version.
struct CaseRow {
  std::string id;
  std::uint64_t version = 1;
  CircumstanceColumns circumstances;
  std::string cluster;
  std::string mechanism;
  std::string site;
  std::string program;
  std::string signal;
  std::string message;
  std::string site_module;
  std::string suspect_module;
  std::string traits;
  std::int32_t cpu = -1;
  std::uint64_t fingerprint = 0;
  /// The keys of `stack_rows` and `module_rows`.
  std::uint64_t stack = 0;
  std::uint64_t modules = 0;
  std::string view_columns;
  std::string derived;
  std::string observed;

  void set_derived(const Derived& source, CaseFacts facts);
  /// Both take the table's columns in order, as `SELECT *` gives them.
  void read(Answer& answer);
  void write(RowWriter& rows) const;
};

Labels labels_of(const std::vector<std::string>& keys, const std::vector<std::string>& values);

/// Conditions on `case_rows`.
std::string condition(const Selection& selection);
std::string condition(const CaseQuery& query);

}  // namespace inquest::clickhouse
