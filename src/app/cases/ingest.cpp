#include "app/cases/ingest.h"

#include <algorithm>
#include <map>
#include <optional>

#include "app/cases/missing_builds.h"
#include "app/cases/stored_runtime_frames.h"
#include "app/cases/unpack_inputs.h"
#include "base/text.h"
#include "binary/search/debuginfod.h"
#include "codec/case_codec.h"
#include "codec/worker_message.h"
#include "process/worker_pool.h"

namespace inquest {

static auto message_fields(EncodedCase& v) {
  return std::tie(v.id, v.circumstances, v.observed, v.derived);
}
static auto message_fields(MissingBuild& v) {
  return std::tie(v.build_id, v.name, v.path, v.lacks_binary, v.cases, v.cases_with_unnamed_frames);
}

namespace {

struct IngestReply {
  /// Not set if the file is not a dump, and is skipped.
  std::optional<EncodedCase> encoded;
  std::vector<MissingBuild> missing_builds;
  Warnings warnings;
};

auto message_fields(IngestReply& v) {
  return std::tie(v.encoded, v.missing_builds, v.warnings);
}

IngestReply analyse_in_worker(Analyser& analyser, const UnpackedInput& input) {
  Case result;
  try {
    result = analyser.analyse_dump(input.open(), input.path);
  } catch (const WrongKind&) {
    if (input.named) throw;
    return {};
  }
  return {EncodedCase{.id = result.id,
                      .circumstances = std::move(result.circumstances),
                      .observed = encode(result.observed),
                      .derived = encode(result.derived)},
          missing_builds_of(result.derived), result.derived.warnings};
}

/// Many dumps give the same warning, so each is reported once.
class DumpWarnings {
 public:
  void add(std::string_view warning, const std::string& path) {
    auto& [first_path, count] = seen_.try_emplace(std::string(warning), path, 0).first->second;
    first_path = std::min(first_path, path);
    ++count;
  }

  void report(Warnings& warnings) const {
    constexpr std::size_t max_listed = 50;
    std::size_t listed = 0;
    for (const auto& [warning, source] : seen_) {
      if (++listed > max_listed) break;
      warnings.push_back(fmt::format("{}{}: {}", source.first,
                                     source.second > 1 ? " and " + counted(source.second - 1, "other") : "", warning));
    }
    if (listed > max_listed)
      warnings.push_back(fmt::format("and {}; `inquest show` lists each case's warnings",
                                     counted(seen_.size() - max_listed, "more warning")));
  }

 private:
  std::map<std::string, std::pair<std::string, std::size_t>> seen_;
};

}  // namespace

IngestResult ingest(const IngestOptions& options, Warnings& warnings) {
  Analyser analyser(options.analysis);
  const UnpackedInputs inputs = unpack_inputs(options.paths, options.jobs);
  std::vector<std::string> paths;
  paths.reserve(inputs.files.size());
  for (const UnpackedInput& input : inputs.files) paths.push_back(input.path);
  Labeller labeller(options.labels, paths, warnings);
  const std::unique_ptr<Store> store = open_store(options.store, StoreAccess::create);
  if (analyser.share_runtime_frames(*store)) warn_of_outdated_sites(*store, warnings);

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
  job.work = [&](std::size_t task) { return encode_message(analyse_in_worker(analyser, inputs.files[task])); };
  job.on_failure = [&](std::size_t task, const std::string& reason) {
    ++done;
    result.failed.push_back({inputs.files[task].path, reason});
  };
  job.on_result = [&](std::size_t task, ByteView message) {
    auto reply = decode_message<IngestReply>(message);
    if (reply.encoded) {
      try {
        labeller.apply(task, reply.encoded->circumstances);
      } catch (const Error& error) {
        job.on_failure(task, error.what());
        return;
      }
      batch.add(std::move(*reply.encoded));
    } else {
      ++result.skipped;
    }
    ++done;
    missing.add(reply.missing_builds);
    for (const std::string& warning : reply.warnings) dump_warnings.add(warning, inputs.files[task].path);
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
