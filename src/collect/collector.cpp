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

/// As far as it is known without reading the dump: core.PROGRAM.… from systemd, and _usr_bin_PROGRAM.… from apport.
std::string program_of(const Arrival& arrival) {
  if (arrival.pid != 0) return to_valid_utf8(trim(read_proc(arrival.pid, "comm")));
  std::string_view name = base_name(arrival.path);
  if (name.starts_with("core.")) name.remove_prefix(5);
  return std::string(name.substr(0, name.find('.')));
}

bool is_damage(const Error& error) {
  return dynamic_cast<const WrongKind*>(&error) == nullptr && dynamic_cast<const NotBegun*>(&error) == nullptr;
}

/// A core that cannot be kept must not cost the case.
void for_the_core(Warnings& warnings, const std::function<void()>& action) {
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
  // The process ends once its core has been read, so all that is wanted of it is taken first.
  const ProcessFiles files(arrival.pid, settings_.analysis.paths.sysroot);
  const std::string program = program_of(arrival);
  const std::string identity = arrival.pid != 0 ? read_proc(arrival.pid, "stat") : "";
  ParserJob job{settings_, files, host_labels()};
  if (arrival.pid != 0) job.facts.merge(process_labels(arrival.pid));
  if (arrival.pid != 0 && identity.empty())
    warnings.push_back(fmt::format("process {} has gone, so its binaries could not be reached", arrival.pid));

  const Admission admission(spool_, settings_, program);
  job.refusal = admission.refusal();
  std::optional<CoreDraft> draft;
  // A watched folder keeps its own cores.
  if (job.refusal.empty() && arrival.path.empty() && !arrival.is_privileged && settings_.analysis.keep_memory)
    for_the_core(warnings, [&] { job.draft = &draft.emplace(spool_, settings_, admission.slot()); });

  Parsed parsed;
  try {
    parsed = parse_in_child(arrival, job);
  } catch (const Error& error) {
    if (arrival.pid == 0 && is_damage(error)) throw BadDump(error.what());
    if (arrival.pid == 0) throw;
    // The kernel has said that a process crashed, and that much is recorded.
    job.refusal = error.what();
    const std::string unique = fmt::format("{} {} {} {}", job.facts["host"], std::time(nullptr), arrival.pid, identity);
    Case crash = unanalysed_case(made_up_id(unique), program.empty() ? "unknown program" : program, job.refusal);
    add_circumstances(crash, arrival, job.facts, settings_);
    parsed.crash = measured_from(std::move(crash));
  }
  warnings.insert(warnings.end(), parsed.warnings.begin(), parsed.warnings.end());
  if (!job.refusal.empty()) warnings.push_back("the crash was counted, but not analysed: " + job.refusal);

  const SerializedCase& crash = parsed.crash;
  if (!parsed.has_core) draft.reset();
  Collected result{crash.id, crash.cluster, crash.mechanism, job.refusal.empty(), outbox_.add(crash)};
  if (!result.whole) warnings.emplace_back("the spool is at its quota, so the crash was only counted");
  if (draft) for_the_core(warnings, [&] { result.core = draft->keep(crash); });
  return result;
}

void Collector::report_host() const {
  Circumstances now{.labels = host_labels(), .time = std::time(nullptr)};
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
