#include "server/uploads.h"

#include <algorithm>

#include "base/inflating_stream.h"
#include "base/text.h"
#include "model/record_line.h"

namespace inquest {
namespace {

constexpr std::size_t most_lines = 10'000;
/// A short line can expand a lot, so a body is stored in batches of about this much memory.
constexpr std::size_t heaviest_batch = 64 << 20;

class TextStream final : public Stream {
 public:
  explicit TextStream(std::string_view text) : rest_(as_bytes(text)) {}

  std::size_t read(ByteSpan out) override {
    const std::size_t count = std::min(out.size(), rest_.size());
    std::copy_n(rest_.begin(), count, out.begin());
    rest_ = rest_.subspan(count);
    return count;
  }

 private:
  ByteView rest_;
};

std::string inflate(std::string_view body, std::size_t limit) {
  const auto stream = inflating_stream(std::make_unique<PeekableStream>(std::make_unique<TextStream>(body)));
  std::string plain;
  Bytes chunk(65536);
  while (const std::size_t count = stream->read(chunk)) {
    plain += as_text(ByteView(chunk).first(count));
    if (plain.size() > limit)
      throw Refusal(413, fmt::format("the body inflates to more than {} bytes", with_commas(limit)));
  }
  if (!stream->damage().empty()) throw Refusal(400, "the body cannot be inflated: " + stream->damage());
  return plain;
}

/// Whether the headers say that the body is compressed.
bool check_format(const Request& request) {
  if (to_lower(request.header("content-type")).starts_with("multipart/"))
    throw Refusal(415, "send the lines as the body itself, not in a form (with curl: --data-binary @FILE)");
  const std::string encoding = to_lower(request.header("content-encoding"));
  if (encoding == "gzip" || encoding == "zstd") return true;
  if (encoding.empty() || encoding == "identity") return false;
  throw Refusal(415, "Content-Encoding must be gzip or zstd", {{"Accept-Encoding", "gzip, zstd"}});
}

std::vector<std::string_view> lines_of(std::string_view body) {
  if (body.starts_with("\xef\xbb\xbf")) body.remove_prefix(3);
  if (body.ends_with('\n')) body.remove_suffix(1);
  if (std::cmp_greater_equal(std::ranges::count(body, '\n'), most_lines))
    throw Refusal(413, fmt::format("the body has more than {} lines", with_commas(most_lines)));
  return split(body, '\n');
}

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
  const bool said_compressed = check_format(request);
  std::string body = request.read_body(largest_body_);
  const std::scoped_lock place(parsing_);
  if (is_compressed(body)) {
    body = inflate(body, largest_body_);
  } else if (said_compressed) {
    throw Refusal(400, "the body is not compressed, though Content-Encoding says so");
  }

  Intake intake{.takes = takes};
  std::size_t number = 0;
  for (const std::string_view line : lines_of(body)) {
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
