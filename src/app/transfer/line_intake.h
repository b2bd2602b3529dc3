#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "codec/record_line.h"
#include "model/results.h"

namespace inquest {

/// Parsed lines that are waiting to be stored.
struct RecordBatch {
  std::vector<Case> cases;
  /// The indexes of the cases whose sites must still be chosen from their stacks.
  std::vector<std::size_t> without_site;
  std::vector<SideRecord> others;
  /// Roughly how many bytes of memory the batch uses.
  std::size_t weight = 0;

  bool empty() const { return cases.empty() && others.empty(); }
  bool is_full() const;
  /// Keeps the vectors' capacity.
  void clear();
};

/// Parses and validates JSON Lines, for `import` and for the server's uploads.
class LineIntake {
 public:
  enum class Accepts : std::uint8_t { everything, cases_and_host_reports, host_reports };

  /// `labels` are given to every case, and override its own.
  explicit LineIntake(Accepts accepts, Circumstances labels = {}) : accepts_(accepts), labels_(std::move(labels)) {}

  /// Adds everything that the line holds to the batch, or throws an Error and adds nothing. A blank line is skipped.
  void add_line(std::string_view line, RecordBatch& batch);

  /// How many of the accepted records were inside a case's line.
  std::size_t carried_records() const { return carried_; }
  /// `relabelled` is from the store's AddOutcome.
  void report(std::size_t relabelled, Warnings& warnings) const;

 private:
  bool accepts(const SideRecord& record) const;

  Accepts accepts_;
  Circumstances labels_;
  LineParser parser_;
  std::size_t carried_ = 0;
  std::size_t carried_but_refused_ = 0;
};

}  // namespace inquest
