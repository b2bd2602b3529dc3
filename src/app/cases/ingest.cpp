#include "app/cases/ingest.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>

#include "app/cases/log_cases.h"
#include "app/cases/missing_builds.h"
#include "app/cases/stored_runtime_frames.h"
#include "app/cases/unpack_inputs.h"
#include "app/cases/url_list.h"
#include "app/repeated_warnings.h"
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
  /// None if the file is skipped. A log's cases come in several replies, and its warnings in the last.
  std::vector<EncodedCase> cases;
  std::vector<MissingBuild> missing_builds;
  Warnings warnings;
  bool is_log = false;

  void add(Case made) {
    std::ranges::move(missing_builds_of(made.derived), std::back_inserter(missing_builds));
    std::ranges::copy(made.derived.warnings, std::back_inserter(warnings));
    cases.push_back({made.id, std::move(made.circumstances), encode(made.observed), encode(made.derived)});
  }
};

auto message_fields(IngestReply& v) {
  return std::tie(v.cases, v.missing_builds, v.warnings, v.is_log);
}

IngestReply read_log_in_worker(Analyser& analyser, OpenInput opened, const std::string& path,
                               const SendPartialResult& send) {
  constexpr std::size_t cases_per_reply = 100;
  constexpr std::chrono::seconds max_silence(5);
  IngestReply reply{.is_log = true};
  auto sent = std::chrono::steady_clock::now();
  // Each reply also restarts the worker's timeout, which a long log would exceed.
  const auto send_if_due = [&] {
    if (reply.cases.size() < cases_per_reply && std::chrono::steady_clock::now() - sent < max_silence) return;
    send(encode_message(std::exchange(reply, {.is_log = true})));
    sent = std::chrono::steady_clock::now();
  };
  const auto on_case = [&](Case made) {
    reply.add(std::move(made));
    send_if_due();
  };
  std::ranges::move(read_log_cases(analyser, std::move(opened), path, {on_case, send_if_due}).warnings,
                    std::back_inserter(reply.warnings));
  return reply;
}

IngestReply analyse_in_worker(Analyser& analyser, const UnpackedInput& input, bool read_logs,
                              const SendPartialResult& send) {
  IngestReply reply;
  try {
    OpenInput opened = input.open();
    const bool is_log = looks_like_log(opened.stream->start());
    if (is_log && read_logs) return read_log_in_worker(analyser, std::move(opened), input.path, send);
    try {
      reply.add(analyser.analyse_dump(std::move(opened), input.path));
    } catch (const WrongKind& error) {
      throw is_log ? WrongKind(fmt::format("{}; --logs reads the crashes in text", error.what())) : error;
    }
  } catch (const WrongKind&) {
    if (input.named) throw;
  }
  return reply;
}

UnpackedInputs find_inputs(const IngestOptions& options) {
  std::vector<std::string> paths = options.paths;
  std::vector<FailedInput> bad_lines;
  for (const std::string& list : options.url_lists)
    std::ranges::move(read_url_list(list, bad_lines), std::back_inserter(paths));
  UnpackedInputs inputs = unpack_inputs(paths, options.jobs);
  std::ranges::move(bad_lines, std::back_inserter(inputs.failed));
  return inputs;
}

}  // namespace

IngestResult ingest(const IngestOptions& options, Warnings& warnings) {
  Analyser analyser(options.analysis);
  const UnpackedInputs inputs = find_inputs(options);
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
  RepeatedWarnings dump_warnings;
  MissingBuilds missing;
  std::size_t done = 0;
  ProcessPoolJob job{.tasks = inputs.files.size(), .workers = options.jobs};
  job.work_in_parts = [&](std::size_t task, const SendPartialResult& send) {
    return encode_message(analyse_in_worker(analyser, inputs.files[task], options.read_logs, send));
  };
  job.on_failure = [&](std::size_t task, const std::string& reason) {
    ++done;
    result.failed.push_back({inputs.files[task].path, reason});
  };
  std::vector<bool> has_cases(inputs.files.size());
  std::map<std::size_t, std::string> label_errors;
  job.on_partial_result = [&](std::size_t task, ByteView message) {
    auto reply = decode_message<IngestReply>(message);
    try {
      for (EncodedCase& one : reply.cases) {
        labeller.apply(task, one.circumstances);
        if (reply.is_log) add_host_to_id(one.id, one.circumstances);
        batch.add(std::move(one));
        has_cases[task] = true;
      }
    } catch (const Error& error) {
      label_errors[task] = error.what();
      return;
    }
    missing.add(reply.missing_builds);
    for (const std::string& warning : reply.warnings) dump_warnings.add(warning, inputs.files[task].path);
  };
  job.on_result = [&](std::size_t task, ByteView message) {
    job.on_partial_result(task, message);
    if (label_errors.contains(task)) {
      job.on_failure(task, label_errors[task]);
      return;
    }
    ++done;
    if (!has_cases[task]) ++result.skipped;
  };
  job.on_tick = [&] {
    batch.start_writing_if_due(job.tasks - done);
    if (options.progress) options.progress(done, job.tasks);
  };
  job.before_fork = [&] { batch.wait_for_write(); };
  run_in_processes(job);
  batch.flush();

  std::stable_sort(result.failed.begin(), result.failed.end(),
                   [](const auto& a, const auto& b) { return a.path < b.path; });
  result.missing_builds = missing.list();
  add_debuginfod_warnings(warnings);
  labeller.report_gaps(warnings);
  dump_warnings.report(warnings, "; `inquest show` lists each case's warnings");
  if (relabelled > 0)
    warnings.push_back(
        fmt::format("{} gave a stored label a new value, which replaced the old", counted(relabelled, "duplicate")));
  if (result.added + result.duplicates == 0 && result.failed.empty())
    warnings.emplace_back(options.read_logs ? "no crash was found" : "no core dump was found");
  return result;
}

}  // namespace inquest
