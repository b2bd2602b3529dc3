#include "app/study/annotated_study.h"

#include <ctime>

#include "base/text.h"
#include "model/without_memory.h"
#include "store/store.h"

namespace inquest {
namespace {

// These keep a report small enough to attach.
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
  result.study = std::make_shared<const Study>(explain(store, options, result.warnings));
  result.histories = store.cluster_histories();
  return result;
}

std::map<std::string, Case> typical_cases(Store& store, const Study& study, std::size_t limit, bool with_memory) {
  std::map<std::string, Case> cases;
  for (const ClusterStudy& entry : study.clusters) {
    if (cases.size() < limit && !entry.cluster.example.id.empty())
      abridge(cases[entry.cluster.id] = store.load(entry.cluster.example.id), with_memory);
  }
  return cases;
}

}  // namespace inquest
