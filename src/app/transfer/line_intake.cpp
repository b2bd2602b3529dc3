#include "app/transfer/line_intake.h"

#include "base/text.h"

namespace inquest {
namespace {

/// A host report's labels use far more memory than their text.
constexpr std::size_t side_record_expansion = 4;

}  // namespace

bool RecordBatch::is_full() const {
  constexpr std::size_t max_weight = 48 << 20;
  return weight >= max_weight;
}

void RecordBatch::clear() {
  cases.clear();
  without_site.clear();
  others.clear();
  weight = 0;
}

bool LineIntake::accepts(const SideRecord& record) const {
  return accepts_ == Accepts::everything || std::holds_alternative<HostReport>(record);
}

void LineIntake::add_line(std::string_view line, RecordBatch& batch) {
  // Concatenated files can each start with a byte-order mark.
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  if (trim(line).empty()) return;
  Record record = parser_.parse(line);

  if (auto* other = std::get_if<SideRecord>(&record)) {
    if (!accepts(*other)) fail("only cases and host reports can be uploaded; `inquest import` takes the rest");
    batch.others.push_back(std::move(*other));
    batch.weight += parser_.last_weight() * side_record_expansion;
    return;
  }
  if (accepts_ == Accepts::host_reports) fail("this is a case; send it to /api/v1/cases");
  if (parser_.needs_site()) batch.without_site.push_back(batch.cases.size());
  merge_circumstances(batch.cases.emplace_back(std::move(std::get<Case>(record))).circumstances, labels_);
  batch.weight += parser_.last_weight();
  for (const SideRecord& carried : parser_.carried_records()) {
    if (!accepts(carried)) {
      ++carried_but_refused_;
      continue;
    }
    ++carried_;
    batch.others.push_back(carried);
    batch.weight += sizeof carried * side_record_expansion;
  }
}

void LineIntake::report(std::size_t relabelled, Warnings& warnings) const {
  if (const auto& ignored = parser_.ignored_fields(); !ignored.empty()) {
    warnings.push_back(fmt::format("unknown fields were ignored: {}; put them under `labels` to keep them",
                                   list_in_words({ignored.begin(), ignored.end()})));
  }
  if (carried_but_refused_ > 0) {
    warnings.push_back(fmt::format(
        "{} ignored: notes, moves, rules, announcements and runtime frames cannot be uploaded; use `inquest import`",
        counted(carried_but_refused_, "record was", "records were")));
  }
  if (relabelled > 0) {
    warnings.push_back(
        fmt::format("{} gave a stored label a new value, which replaced the old", counted(relabelled, "duplicate")));
  }
}

}  // namespace inquest
