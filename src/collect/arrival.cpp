#include "collect/arrival.h"

#include <ctime>

#include "app/cases/case_choice.h"
#include "app/labels/labelling.h"
#include "collect/host_facts.h"

namespace inquest {

void add_circumstances(Case& crash, const Arrival& arrival, Labels facts, const CollectSettings& settings) {
  Circumstances& known = crash.circumstances;
  const bool is_fresh = arrival.path.empty() && known.time_source != TimeSource::label;
  if (arrival.time || is_fresh || !known.time) known.time = arrival.time.value_or(std::time(nullptr));
  known.time_source = TimeSource::label;
  known.path = arrival.path;

  // The host has rebooted since the crash, so its kernel and microcode may have changed.
  if (!arrival.path.empty() && known.time < boot_time())
    std::erase_if(facts, [](const auto& label) { return label.first != "host"; });
  for (const std::string& request : settings.analysis.environment_labels) {
    const std::string key = request.substr(0, request.find('='));
    if (known.labels.contains(key)) facts.erase(key);
  }
  add_labels(facts, known);
  merge_circumstances(known, labels_from_flags(settings.labels, "--label"));
  if (arrival.pid != 0 && known.labels.contains("pod")) known.labels.try_emplace("node", known.labels["host"]);
}

}  // namespace inquest
