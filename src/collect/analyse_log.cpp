#include "collect/analyse_log.h"

#include <ctime>
#include <set>

#include "app/cases/case_choice.h"
#include "app/cases/log_cases.h"
#include "app/labels/labelling.h"
#include "collect/fallback_case.h"
#include "collect/host_facts.h"

namespace inquest {

AnalysedLog analyse_log(const LogChunk& chunk, Labels host_facts, const CollectSettings& settings,
                        const AnalysisOptions& analysis) {
  Analyser analyser(analysis);
  const std::string host = host_facts["host"];
  const Time booted = boot_time();
  AnalysedLog result;
  std::set<std::string> warnings;
  const auto on_case = [&](Case crash) {
    Circumstances& known = crash.circumstances;
    // A log may be another host's, or from before this one last booted.
    const std::string& writer = known.labels.try_emplace("host", host).first->second;
    if (writer == host.substr(0, host.find('.')) || writer == host)
      add_labels(known.time >= booted ? host_facts : Labels{{"host", host}}, known);
    merge_circumstances(known, labels_from_flags(settings.labels, "--label"));
    add_host_to_id(crash.id, known);
    warnings.insert(crash.derived.warnings.begin(), crash.derived.warnings.end());
    result.crashes.push_back(serialize_case(std::move(crash)));
  };
  OpenInput input{.stream = stream_of_text(chunk.text),
                  .facts = std::make_shared<WrapperFacts>(WrapperFacts{.file_time = std::time(nullptr)})};
  LogOutcome outcome =
      read_log_cases(analyser, std::move(input), chunk.path, {.on_case = on_case, .lines_before = chunk.lines_before});
  result.warnings = std::move(outcome.warnings);
  result.warnings.insert(result.warnings.end(), warnings.begin(), warnings.end());
  result.ends_within_report = outcome.ends_within_report;
  return result;
}

}  // namespace inquest
