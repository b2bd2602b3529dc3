#include "app/ingest.h"

#include <algorithm>
#include <map>

#include "base/process_pool.h"
#include "base/text.h"
#include "model/case_codec.h"

namespace inquest {
namespace {

enum Field : std::uint8_t { id_field, path_field, time_field, observed_field, derived_field, first_warning_field };

/// An empty reply means that the file is of another kind.
Bytes analyse_in_worker(Analyser& analyser, const Input& input) {
  Case result;
  try {
    result = analyser.analyse_dump(input.path);
  } catch (const WrongKind&) {
    if (input.named) throw;
    return {};
  }
  const std::string time = result.circumstances.time ? std::to_string(*result.circumstances.time) : "";
  const Bytes observed = encode(result.observed);
  const Bytes derived = encode(result.derived);
  std::vector<ByteView> fields = {as_bytes(result.id), as_bytes(result.circumstances.path), as_bytes(time), observed,
                                  derived};
  for (const std::string& warning : result.derived.warnings) fields.push_back(as_bytes(warning));
  return pack_fields(fields);
}

EncodedCase case_from_reply(const std::vector<ByteView>& fields) {
  const auto time = parse_integer(as_text(fields.at(time_field)));
  return {.id = std::string(as_text(fields.at(id_field))),
          .circumstances = {.path = std::string(as_text(fields.at(path_field))),
                            .time = time,
                            .time_source = time ? TimeSource::file : TimeSource::none},
          .observed = {fields.at(observed_field).begin(), fields.at(observed_field).end()},
          .derived = {fields.at(derived_field).begin(), fields.at(derived_field).end()}};
}

/// Many dumps give the same warning, so each is said once.
class DumpWarnings {
 public:
  void add(std::string_view warning, const std::string& path) {
    auto& [first_path, count] = seen_.try_emplace(std::string(warning), path, 0).first->second;
    first_path = std::min(first_path, path);
    ++count;
  }

  void report(Warnings& warnings) const {
    constexpr std::size_t most = 50;
    std::size_t listed = 0;
    for (const auto& [warning, source] : seen_) {
      if (++listed > most) break;
      warnings.push_back(fmt::format("{}{}: {}", source.first,
                                     source.second > 1 ? " and " + counted(source.second - 1, "other") : "", warning));
    }
    if (listed > most)
      warnings.push_back(
          fmt::format("and {}; `inquest show` gives each case's own", counted(seen_.size() - most, "more warning")));
  }

 private:
  std::map<std::string, std::pair<std::string, std::size_t>> seen_;
};

}  // namespace

IngestResult ingest(const IngestOptions& options, Warnings& warnings) {
  const InputList inputs = list_inputs(options.paths);
  Labeller labeller(options.labels, inputs.files, warnings);
  Analyser analyser(options.analysis);
  const std::unique_ptr<Store> store = open_store(options.store, StoreAccess::create);

  IngestResult result{.skipped = inputs.skipped, .failed = inputs.failed};
  std::size_t relabelled = 0;
  Batch batch([&](std::span<const EncodedCase> cases) {
    const AddOutcome outcome = store->add(cases);
    result.added += outcome.added;
    result.duplicates += outcome.duplicates;
    relabelled += outcome.relabelled;
  });
  DumpWarnings dump_warnings;
  std::size_t done = 0;
  ProcessPoolJob job{.tasks = inputs.files.size(), .workers = options.jobs};
  job.work = [&](std::size_t task) { return analyse_in_worker(analyser, inputs.files[task]); };
  job.on_failure = [&](std::size_t task, const std::string& reason) {
    ++done;
    result.failed.push_back({inputs.files[task].path, reason});
  };
  job.on_result = [&](std::size_t task, ByteView reply) {
    const std::vector<ByteView> fields = unpack_fields(reply);
    if (fields.empty()) {
      ++result.skipped;
    } else {
      try {
        EncodedCase encoded = case_from_reply(fields);
        labeller.apply(task, encoded.circumstances);
        batch.add(std::move(encoded));
      } catch (const Error& error) {
        job.on_failure(task, error.what());
        return;
      }
    }
    ++done;
    for (std::size_t i = first_warning_field; i < fields.size(); ++i)
      dump_warnings.add(as_text(fields[i]), inputs.files[task].path);
  };
  job.on_tick = [&] {
    batch.flush_if_due();
    if (options.progress) options.progress(done, job.tasks);
  };
  run_in_processes(job);
  batch.flush();

  std::sort(result.failed.begin(), result.failed.end(), [](const auto& a, const auto& b) { return a.path < b.path; });
  labeller.report_gaps(warnings);
  dump_warnings.report(warnings);
  if (relabelled > 0)
    warnings.push_back(
        fmt::format("{} gave a stored label a new value, which replaced the old", counted(relabelled, "duplicate")));
  if (result.added + result.duplicates == 0 && result.failed.empty()) warnings.emplace_back("no core dump was found");
  return result;
}

}  // namespace inquest
