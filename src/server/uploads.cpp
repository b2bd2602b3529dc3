#include "server/uploads.h"

#include "app/transfer/batch_writer.h"
#include "server/upload_body.h"

namespace inquest {
namespace {

struct FailedLine {
  std::size_t number = 0;
  std::string error;
};

void count(Metrics& metrics, Metric metric, std::string_view outcome, std::size_t amount) {
  metrics.add(metric, static_cast<double>(amount), fmt::format("outcome=\"{}\"", outcome));
}

void count_upload(Metrics& metrics, Uploads::Takes takes, const BatchWriter& stored, std::size_t failed) {
  const bool of_cases = takes != Uploads::Takes::host_reports;
  count(metrics, Metric::cases_received, "added", stored.outcome().added);
  count(metrics, Metric::cases_received, "duplicate", stored.outcome().duplicates);
  count(metrics, Metric::cases_received, "failed", of_cases ? failed : 0);
  count(metrics, Metric::host_reports_received, "added", stored.other_records());
  count(metrics, Metric::host_reports_received, "failed", of_cases ? 0 : failed);
}

}  // namespace

Uploads::Uploads(StorePool& store, Metrics& metrics, std::size_t max_body_size, int jobs)
    : store_(store), metrics_(metrics), max_body_size_(max_body_size), parsing_(jobs) {
  // Prometheus can take the rate only of a series that it has seen at 0.
  count_upload(metrics_, Takes::host_reports, BatchWriter(), 0);
}

Reply Uploads::receive(const Request& request, Takes takes) {
  UploadBody body(request, max_body_size_);
  const std::scoped_lock slot(parsing_);
  LineIntake intake(takes);
  BatchWriter writer;
  // A short line can expand a lot, so even one body may need several batches.
  RecordBatch batch;
  const auto flush = [&] {
    if (!batch.empty()) store_.write([&](Store& store) { writer.write(store, batch); });
    batch.clear();
  };
  std::vector<FailedLine> failed;
  std::size_t number = 0;
  for (const std::string_view line : body.lines()) {
    ++number;
    try {
      intake.add_line(line, batch);
    } catch (const Error& error) {
      failed.push_back({number, error.what()});
    }
    if (batch.is_full()) flush();
  }
  flush();
  count_upload(metrics_, takes, writer, failed.size());
  Warnings warnings;
  intake.report(writer.outcome().relabelled, warnings);
  return json_reply(
      [&](JsonWriter& json) {
        // `added` counts lines, so records inside a case's line do not count.
        json.key("added").integer(writer.outcome().added + writer.other_records() - intake.carried_records());
        json.key("duplicates").integer(writer.outcome().duplicates);
        json.key("failed").objects(failed, [&](const FailedLine& line) {
          json.key("line").integer(line.number);
          json.key("error").string(line.error);
        });
      },
      warnings);
}

Reply Uploads::receive_dump(const Request& request, DumpReaders& readers) {
  UploadedDump upload{.content_type = std::string(request.header("content-type")),
                      .body = read_body(request, max_body_size_),
                      .labels = {request.query.begin(), request.query.end()}};
  upload.labels.erase("token");
  SerializedCase crash;
  RecordBatch batch;
  try {
    crash = readers.analyse([&] {
      upload.body = decoded_body(request, std::move(upload.body), max_body_size_);
      return std::move(upload);
    });
  } catch (const Refusal& refusal) {
    // As for lines, a body that is refused before it is read is not a failed case.
    if (refusal.reply().status == 422) count(metrics_, Metric::cases_received, "failed", 1);
    throw;
  }
  LineIntake(Takes::cases_and_host_reports).add_line(crash.line, batch);
  BatchWriter writer;
  store_.write([&](Store& store) { writer.write(store, batch); });
  count_upload(metrics_, Takes::cases_and_host_reports, writer, 0);
  // An upload token may not read, so the reply holds nothing that the server's binaries gave.
  return json_reply([&](JsonWriter& json) {
    json.key("id").string(crash.id);
    json.key("added").integer(writer.outcome().added);
    json.key("duplicates").integer(writer.outcome().duplicates);
  });
}

}  // namespace inquest
