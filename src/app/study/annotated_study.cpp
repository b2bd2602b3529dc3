#include "app/study/annotated_study.h"

#include <algorithm>
#include <ctime>

#include "base/text.h"
#include "model/without_memory.h"
#include "store/store.h"

namespace inquest {
namespace {

// These keep a report small enough to attach.
constexpr std::size_t max_typical_cases = 300;
constexpr std::size_t max_threads = 20;
constexpr std::size_t max_frames = 256;

void abridge(Case& typical, bool with_memory) {
  Derived& derived = typical.derived;
  if (derived.threads.size() > max_threads) {
    derived.warnings.push_back(fmt::format("the report holds {} of its {}; `inquest show --all` gives them all",
                                           max_threads, counted(derived.threads.size(), "thread")));
    derived.threads.resize(max_threads);
  }
  for (ThreadStack& thread : derived.threads) {
    if (thread.frames.size() <= max_frames) continue;
    thread.incomplete = fmt::format("the report holds {} of {}", max_frames, counted(thread.frames.size(), "frame"));
    thread.frames.resize(max_frames);
  }
  typical.observed.memory.clear();
  typical.observed.process.threads.clear();
  if (!with_memory) typical = without_machine_state(std::move(typical));
}

}  // namespace

AnnotatedStudy annotate_study(Store& store, ExplainOptions options) {
  AnnotatedStudy result{.as_of = std::time(nullptr)};
  options.timelines = true;
  result.study = explain(store, options, result.warnings);
  result.histories = store.cluster_histories();
  return result;
}

void add_typical_cases(Store& store, Report& report, bool with_memory) {
  std::vector<ClusterStudy*> entries;
  entries.reserve(report.annotated.study.clusters.size());
  for (ClusterStudy& entry : report.annotated.study.clusters) entries.push_back(&entry);
  std::ranges::stable_partition(entries, [](const ClusterStudy* entry) { return !entry->findings.empty(); });
  for (ClusterStudy* entry : entries) {
    if (report.typical_cases.size() < max_typical_cases && !entry->cluster.example.id.empty()) {
      abridge(report.typical_cases[entry->cluster.id] = store.load(entry->cluster.example.id), with_memory);
    } else if (entry->timeline) {
      entry->timeline->hosts.clear();
      entry->timeline->builds.reset();
    }
  }
}

}  // namespace inquest
