#include "app/cases/rediagnose.h"

#include <map>

#include "app/cases/show.h"
#include "app/cases/stored_runtime_frames.h"
#include "base/text.h"
#include "binary/search/debuginfod.h"
#include "codec/case_codec.h"
#include "codec/worker_message.h"
#include "process/worker_pool.h"
#include "runtime/runtime_symbols.h"

namespace inquest {
namespace {

constexpr std::size_t cases_per_round = 2000;

/// A collector can read all of its host's libraries. A server needs only the modules that hold a frame, and those
/// whose variables the rules read.
bool affects_diagnosis(const ModuleIdentity& module, bool is_program, const Derived& derived) {
  for (const ThreadStack& thread : derived.threads) {
    for (const Frame& frame : thread.frames) {
      if (frame.module == module.name) return true;
    }
  }
  return module.found == SymbolLevel::missing && (is_program || has_runtime_symbols(module.name));
}

struct RediagnoseReply {
  /// The new, encoded Derived; empty if the old one is kept.
  Bytes derived;
  std::string reason_for_keeping;
};

auto message_fields(RediagnoseReply& v) {
  return std::tie(v.derived, v.reason_for_keeping);
}

RediagnoseReply rediagnose_in_worker(Analyser& analyser, const Case& stored) {
  const auto keep = [](std::string reason) { return RediagnoseReply{.reason_for_keeping = std::move(reason)}; };
  if (stored.derived.is_from_text) return keep("made from a log; ingest the log again to use other binaries");
  if (stored.observed.process.architecture == nullptr) return keep("imported from another system, without a dump");
  if (stored.observed.memory.empty()) return keep("stored without memory");
  Derived derived = analyser.analyse_stored(stored);
  for (std::size_t i = 0; i < derived.modules.size() && i < stored.derived.modules.size(); ++i) {
    const ModuleIdentity& before = stored.derived.modules[i];
    if (derived.modules[i].found >= before.found) continue;
    if (!affects_diagnosis(derived.modules[i], stored.observed.process.modules[i].is_program, derived)) {
      derived.modules[i] = before;
      continue;
    }
    return keep(fmt::format("{} of {} (build id {}) is no longer available; give it with --exe, --sysroot or --symbols",
                            derived.modules[i].found == SymbolLevel::missing ? "the file" : "the debug information",
                            before.name, before.build_id));
  }
  return {.derived = encode(derived)};
}

std::vector<std::string> chosen_ids(Store& store, const std::vector<std::string>& prefixes) {
  if (prefixes.empty()) return store.case_ids("", SIZE_MAX);
  std::vector<std::string> ids;
  for (const std::string& prefix : prefixes) {
    if (ids.emplace_back(complete_case_id(store, prefix)).empty()) fail("there is no case {}", prefix);
  }
  return ids;
}

}  // namespace

RediagnoseResult rediagnose(const RediagnoseOptions& options, Warnings& warnings) {
  Analyser analyser(options.analysis);
  const std::unique_ptr<Store> store = open_store(options.store, StoreAccess::write);
  const std::vector<std::string> ids = chosen_ids(*store, options.cases);
  if (analyser.share_runtime_frames(*store) && !options.cases.empty()) warn_of_outdated_sites(*store, warnings);

  RediagnoseResult result;
  std::map<std::string, std::size_t> reasons_for_keeping;
  Batch batch([&](std::span<const EncodedCase> cases) { result.changed += store->replace_derived(cases); });
  // A database connection cannot be used after a fork, so the parent loads each round's cases before its workers start.
  for (std::size_t first = 0; first < ids.size(); first += cases_per_round) {
    std::vector<Case> round;
    for (std::size_t i = first; i < std::min(ids.size(), first + cases_per_round); ++i) {
      try {
        Case& stored = round.emplace_back(store->load(ids[i]));
        stored.derived = {.is_from_text = stored.derived.is_from_text, .modules = std::move(stored.derived.modules)};
      } catch (const Error& error) {
        result.failed.push_back({ids[i], error.what()});
      }
    }
    ProcessPoolJob job{.tasks = round.size(), .workers = options.jobs};
    job.work = [&](std::size_t task) { return encode_message(rediagnose_in_worker(analyser, round[task])); };
    job.on_failure = [&](std::size_t task, const std::string& reason) {
      result.failed.push_back({round[task].id, reason});
    };
    job.on_result = [&](std::size_t task, ByteView message) {
      auto reply = decode_message<RediagnoseReply>(message);
      if (reply.derived.empty()) {
        ++result.skipped;
        ++reasons_for_keeping[reply.reason_for_keeping];
      } else {
        ++result.rediagnosed;
        batch.add({.id = round[task].id, .derived = std::move(reply.derived)});
      }
    };
    job.on_tick = [&] {
      const std::size_t done = result.rediagnosed + result.skipped + result.failed.size();
      batch.start_writing_if_due(ids.size() - done);
      if (options.progress) options.progress(done, ids.size());
    };
    job.before_fork = [&] { batch.wait_for_write(); };
    run_in_processes(job);
    batch.wait_for_write();
  }
  batch.flush();
  add_debuginfod_warnings(warnings);
  for (const auto& [reason, count] : reasons_for_keeping)
    warnings.push_back(fmt::format("{} left unchanged: {}", counted(count, "case"), reason));
  return result;
}

}  // namespace inquest
