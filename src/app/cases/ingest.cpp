#include "app/cases/ingest.h"

#include <algorithm>
#include <map>

#include "app/cases/missing_builds.h"
#include "base/text.h"
#include "binary/search/debuginfod.h"
#include "codec/case_codec.h"
#include "input/unpack.h"
#include "process/worker_pool.h"

namespace inquest {
namespace {

enum Field : std::uint8_t {
  id_field,
  path_field,
  time_field,
  time_source_field,
  labels_field,
  observed_field,
  derived_field,
  missing_field,
  first_warning_field
};

/// An empty reply means that the file is of another kind.
Bytes analyse_in_worker(Analyser& analyser, const UnpackedInput& input) {
  Case result;
  try {
    result = analyser.analyse_dump(input.open(), input.path);
  } catch (const WrongKind&) {
    if (input.named) throw;
    return {};
  }
  Circumstances& circumstances = result.circumstances;
  const std::string time = circumstances.time ? std::to_string(*circumstances.time) : "";
  std::vector<ByteView> keys_and_values;
  for (const auto& [key, value] : circumstances.labels)
    keys_and_values.insert(keys_and_values.end(), {as_bytes(key), as_bytes(value)});
  const Bytes labels = pack_fields(keys_and_values);
  const Bytes observed = encode(result.observed);
  const Bytes derived = encode(result.derived);
  const Bytes missing = pack_missing_builds(result.derived);
  std::vector<ByteView> fields = {as_bytes(result.id),
                                  as_bytes(circumstances.path),
                                  as_bytes(time),
                                  writable_bytes(circumstances.time_source),
                                  labels,
                                  observed,
                                  derived,
                                  missing};
  for (const std::string& warning : result.derived.warnings) fields.push_back(as_bytes(warning));
  return pack_fields(fields);
}

EncodedCase case_from_reply(const std::vector<ByteView>& fields) {
  EncodedCase encoded{
      .id = std::string(as_text(fields.at(id_field))),
      .circumstances = {.path = std::string(as_text(fields.at(path_field))),
                        .time = parse_integer(as_text(fields.at(time_field))),
                        .time_source = ByteReader(fields.at(time_source_field), "a worker's reply").read<TimeSource>()},
      .observed = {fields.at(observed_field).begin(), fields.at(observed_field).end()},
      .derived = {fields.at(derived_field).begin(), fields.at(derived_field).end()}};
  const std::vector<ByteView> labels = unpack_fields(fields.at(labels_field));
  for (std::size_t i = 0; i + 1 < labels.size(); i += 2)
    encoded.circumstances.labels.emplace(as_text(labels[i]), as_text(labels[i + 1]));
  return encoded;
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
  Analyser analyser(options.analysis);
  const UnpackedInputs inputs = unpack_inputs(options.paths);
  std::vector<std::string> paths;
  paths.reserve(inputs.files.size());
  for (const UnpackedInput& input : inputs.files) paths.push_back(input.path);
  Labeller labeller(options.labels, paths, warnings);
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
  MissingBuilds missing;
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
        missing.add(fields.at(missing_field));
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
  result.missing_builds = missing.list();
  add_debuginfod_warnings(warnings);
  labeller.report_gaps(warnings);
  dump_warnings.report(warnings);
  if (relabelled > 0)
    warnings.push_back(
        fmt::format("{} gave a stored label a new value, which replaced the old", counted(relabelled, "duplicate")));
  if (result.added + result.duplicates == 0 && result.failed.empty()) warnings.emplace_back("no core dump was found");
  return result;
}

}  // namespace inquest
