#include "collect/collector.h"

#include <ctime>
#include <functional>

#include "app/cases/case_choice.h"
#include "base/text.h"
#include "base/unicode.h"
#include "collect/admission.h"
#include "collect/child.h"
#include "collect/fallback_case.h"
#include "collect/host_facts.h"
#include "dump/live/proc.h"

namespace inquest {
namespace {

/// The program's name, without reading the dump. systemd names files core.PROGRAM.…, and apport _usr_bin_PROGRAM.….
std::string program_of(const Arrival& arrival) {
  if (arrival.pid != 0) return to_valid_utf8(trim(read_proc(arrival.pid, "comm")));
  std::string_view name = base_name(arrival.path);
  if (name.starts_with("core.")) name.remove_prefix(5);
  return std::string(name.substr(0, name.find('.')));
}

bool is_dump_at_fault(const Error& error) {
  return dynamic_cast<const WrongKind*>(&error) == nullptr && dynamic_cast<const SetupError*>(&error) == nullptr;
}

/// A failure to keep the core is only a warning, so that the case is still spooled.
void warn_if_core_fails(Warnings& warnings, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    warnings.push_back(fmt::format("the core was not kept: {}", error.what()));
  }
}

}  // namespace

Collector::Collector(const CollectSettings& settings)
    : settings_(settings),
      spool_(Directory::make(settings.spool)),
      outbox_(spool_, static_cast<std::uint64_t>(settings.spool_quota_mib) << 20) {}

Collected Collector::collect(Arrival arrival, Warnings& warnings) const {
  // The process ends once its core has been read, so everything that is needed from /proc is taken first.
  const ProcessFiles files(arrival.pid, settings_.analysis.paths.sysroot);
  const std::string program = program_of(arrival);
  const std::string identity = arrival.pid != 0 ? read_proc(arrival.pid, "stat") : "";
  AnalysisJob job{settings_, files, host_labels()};
  if (arrival.pid != 0) job.host_facts.merge(process_labels(arrival.pid));
  if (arrival.pid != 0 && identity.empty())
    warnings.push_back(fmt::format("process {} has ended, so its binaries could not be opened", arrival.pid));

  const Admission admission(spool_, settings_, program);
  job.refusal = admission.refusal();
  if (!job.refusal.empty() && !arrival.path.empty()) throw NotItsTurn(job.refusal);
  std::optional<CoreDraft> draft;
  // A watched folder keeps its own cores.
  if (job.refusal.empty() && arrival.path.empty() && arrival.dump_mode != DumpMode::privileged &&
      settings_.analysis.keep_memory)
    warn_if_core_fails(warnings, [&] { job.draft = &draft.emplace(spool_, settings_, admission.slot()); });

  AnalysedArrival analysed;
  try {
    analysed = analyse_in_sandbox(arrival, job, spool_);
  } catch (const Error& error) {
    if (arrival.pid == 0 && is_dump_at_fault(error)) throw BadDump(error.what());
    if (arrival.pid == 0) throw;
    // The kernel reported a crash, so it is counted even though the dump is unreadable.
    job.refusal = error.what();
    const std::string unique =
        fmt::format("{} {} {} {}", job.host_facts["host"], std::time(nullptr), arrival.pid, identity);
    Case crash = unanalysed_case(synthetic_id(unique), program.empty() ? "unknown program" : program, job.refusal);
    add_circumstances(crash, arrival, job.host_facts, settings_);
    analysed.crash = serialize_case(std::move(crash));
  }
  if (analysed.is_truncated && arrival.may_grow) throw Unfinished("it is truncated");
  warnings.insert(warnings.end(), analysed.warnings.begin(), analysed.warnings.end());
  if (!job.refusal.empty()) warnings.push_back("the crash was counted, but not analysed: " + job.refusal);

  const SerializedCase& crash = analysed.crash;
  if (!analysed.has_core) draft.reset();
  Collected result = spool_case(crash, warnings);
  result.analysed = job.refusal.empty();
  if (draft) warn_if_core_fails(warnings, [&] { result.core = draft->keep(crash); });
  return result;
}

Collected Collector::spool_case(const SerializedCase& crash, Warnings& warnings) const {
  Collected result{.id = crash.id, .cluster = crash.cluster, .mechanism = crash.mechanism, .whole = outbox_.add(crash)};
  if (!result.whole) warnings.emplace_back("the spool is at its quota, so the crash was only counted");
  return result;
}

void Collector::report_host(Labels more) const {
  more.merge(host_labels());
  Circumstances now{.labels = std::move(more), .time = std::time(nullptr)};
  merge_circumstances(now, labels_from_flags(settings_.labels, "--label"));
  HostReport report{.host = now.labels["host"], .time = now.time.value_or(0), .labels = now.labels};
  report.labels.erase("host");
  outbox_.add(report);
}

Forwarded Collector::send(Effort effort) const {
  try {
    return settings_.server.empty() ? Forwarded() : forward(spool_, outbox_, settings_, effort);
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
}

}  // namespace inquest
