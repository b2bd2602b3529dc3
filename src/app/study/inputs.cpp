#include "app/study/inputs.h"

#include <algorithm>

#include "app/study/fleet_reports.h"
#include "base/hash.h"
#include "base/text.h"
#include "signature/function_name.h"
#include "signature/runtime_frames.h"
#include "store/store.h"
#include "study/exposure/fleet_join.h"

namespace inquest {
namespace {

FaultSite fault_of(const Derived& derived, const RuntimeFrames& runtime) {
  FaultSite fault{.mechanism = derived.mechanism, .site = derived.site, .module = derived.site_module};
  if (const Frame* own = runtime.innermost_own(derived.crashing_frames()); own != nullptr && fault.site.empty()) {
    // A wild address differs from run to run, so it is no site.
    if (!own->function.empty() || !own->module.empty()) fault.site = bare_label(*own);
    fault.module = own->module;
  }
  if (const auto bit = derived.measurements.find("flipped_bit"); bit != derived.measurements.end()) {
    if (const auto* number = std::get_if<std::int64_t>(&bit->second)) fault.flipped_bit = static_cast<int>(*number);
  }
  return fault;
}

}  // namespace

StudyInputs read_inputs(Store& store, Setting setting, const std::string& where, std::vector<std::string> kept_keys) {
  if (!setting.machine.empty()) kept_keys.push_back(setting.machine);
  // If its own label were dropped for being rare, a case would be selected by that of its host.
  for (const auto& label : setting.selection.labels) kept_keys.push_back(label.first);
  for (std::string& key : kept_keys) key = to_lower(key);
  PopulationQuery query{.selection = setting.selection, .where = where, .kept_keys = std::move(kept_keys)};
  if (setting.fleet) {
    // Cases inherit labels from the fleet. The store cannot select by those, so the study does.
    std::erase_if(query.selection.labels,
                  [&](const auto& label) { return fleet_has_label(*setting.fleet, label.first); });
    return {store.population(query), std::move(setting)};
  }
  CasesAndFleet read = read_with_host_reports(store, query, setting.machine);
  setting.fleet = std::move(read.fleet);
  return {std::move(read.population), std::move(setting), std::move(read.hosts_losing_cores)};
}

void warn_of_file_times(const Population& population, Warnings& warnings) {
  if (population.cases_timed_by_file == 0) return;
  warnings.push_back(
      fmt::format("for {} the time is the dump's file time, which copying resets; episodes may be undercounted, so "
                  "give a `time` label",
                  counted(population.cases_timed_by_file, "case")));
}

void warn_of_missing_hosts(const Population& population, Warnings& warnings) {
  std::uint64_t hostless = 0;
  for (const Cluster& cluster : population.clusters) hostless += cluster.cases_without_host;
  if (hostless == 0) return;
  warnings.push_back(
      fmt::format("no `host` label on {}: each counts as a host of its own, so a bad host or a crash loop among them "
                  "cannot be seen",
                  counted(hostless, "case")));
}

FaultLookup fault_lookup(Store& store) {
  return [&store](std::span<const std::uint64_t> id_hashes) {
    const RuntimeFrames runtime(store.runtime_frames());
    std::map<std::uint64_t, FaultSite> faults;
    for (const auto& [hash, reference] : find_examples(store, id_hashes))
      faults[hash] = fault_of(store.load(reference.id).derived, runtime);
    return faults;
  };
}

std::map<std::uint64_t, CaseReference> find_examples(Store& store, std::span<const std::uint64_t> example_hashes) {
  std::map<std::uint64_t, CaseReference> references;
  if (example_hashes.empty()) return references;
  for (const CaseReference& reference : store.case_references(example_hashes))
    references[hash64(reference.id)] = reference;
  return references;
}

}  // namespace inquest
