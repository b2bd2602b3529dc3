#include "server/uploads.h"

#include "base/text.h"
#include "codec/record_line.h"
#include "server/upload_body.h"

namespace inquest {
namespace {

/// A short line can expand a lot, so a body is stored in batches of about this much memory.
constexpr std::size_t heaviest_batch = 64 << 20;

struct FailedLine {
  std::size_t number = 0;
  std::string error;
};

/// One body, on its way into the store.
struct Intake {
  Uploads::Takes takes;
  LineParser parser;
  std::vector<Case> cases;
  std::vector<SideRecord> reports;
  std::size_t weight = 0;

  AddOutcome outcome;
  std::size_t reports_stored = 0;
  /// `export` puts host reports, notes and aliases inside the lines of its cases.
  std::size_t reports_carried = 0;
  std::size_t records_refused = 0;
  std::vector<FailedLine> failed;

  void parse(std::string_view line) {
    Record record = parser.parse(line);
    if (Case* incoming = std::get_if<Case>(&record)) {
      if (takes == Uploads::Takes::host_reports) fail("this is a case; send it to /api/v1/cases");
      cases.push_back(std::move(*incoming));
      for (const SideRecord& carried : parser.carried_records()) {
        if (std::holds_alternative<HostReport>(carried)) {
          reports.push_back(carried);
          ++reports_carried;
        } else {
          ++records_refused;
        }
      }
    } else if (auto& side = std::get<SideRecord>(record); std::holds_alternative<HostReport>(side)) {
      reports.push_back(std::move(side));
    } else {
      fail("only cases and host reports can be uploaded; `inquest import` takes the rest");
    }
    weight += parser.last_weight();
  }

  void flush(StorePool& pool) {
    if (cases.empty() && reports.empty()) return;
    pool.write([&](Store& store) {
      if (!reports.empty()) store.add_records(reports);
      if (cases.empty()) return;
      const AddOutcome batch = store.add(std::span<const Case>(cases));
      outcome.added += batch.added;
      outcome.duplicates += batch.duplicates;
      outcome.relabelled += batch.relabelled;
    });
    reports_stored += reports.size();
    cases.clear();
    reports.clear();
    weight = 0;
  }

  Warnings warnings() const {
    Warnings all;
    if (const auto& ignored = parser.ignored_fields(); !ignored.empty())
      all.push_back("unknown fields were passed over: " + list_in_words({ignored.begin(), ignored.end()}));
    if (records_refused > 0)
      all.push_back(fmt::format("{} left out; `inquest import` takes those",
                                counted(records_refused, "note or alias was", "notes or aliases were")));
    if (outcome.relabelled > 0)
      all.push_back(fmt::format("{} gave a stored label another value", counted(outcome.relabelled, "duplicate")));
    return all;
  }
};

void count(Metrics& metrics, Metric metric, std::string_view outcome, std::size_t amount) {
  metrics.add(metric, static_cast<double>(amount), fmt::format("outcome=\"{}\"", outcome));
}

void count(Metrics& metrics, const Intake& intake) {
  const bool of_cases = intake.takes == Uploads::Takes::cases_and_host_reports;
  count(metrics, Metric::cases_received, "added", intake.outcome.added);
  count(metrics, Metric::cases_received, "duplicate", intake.outcome.duplicates);
  count(metrics, Metric::cases_received, "failed", of_cases ? intake.failed.size() : 0);
  count(metrics, Metric::host_reports_received, "added", intake.reports_stored);
  count(metrics, Metric::host_reports_received, "failed", of_cases ? 0 : intake.failed.size());
}

}  // namespace

Uploads::Uploads(StorePool& store, Metrics& metrics, std::size_t largest_body, int jobs)
    : store_(store), metrics_(metrics), largest_body_(largest_body), parsing_(jobs) {
  // Prometheus can take the rate only of a series that it has seen at 0.
  count(metrics_, Intake{});
}

Reply Uploads::receive(const Request& request, Takes takes) {
  UploadBody body(request, largest_body_);
  const std::scoped_lock place(parsing_);
  Intake intake{.takes = takes};
  std::size_t number = 0;
  for (const std::string_view line : body.lines()) {
    ++number;
    try {
      if (!trim(line).empty()) intake.parse(trim(line));
    } catch (const Error& error) {
      intake.failed.push_back({number, error.what()});
    }
    if (intake.weight > heaviest_batch) intake.flush(store_);
  }
  intake.flush(store_);
  count(metrics_, intake);
  return json_reply(
      [&](JsonWriter& json) {
        json.key("added").integer(intake.outcome.added + intake.reports_stored - intake.reports_carried);
        json.key("duplicates").integer(intake.outcome.duplicates);
        json.key("failed").objects(intake.failed, [&](const FailedLine& line) {
          json.key("line").integer(line.number);
          json.key("error").string(line.error);
        });
      },
      intake.warnings());
}

}  // namespace inquest
