#pragma once

#include <map>
#include <vector>

#include "study/model/causes.h"
#include "study/verdict/scatter.h"

namespace inquest {

/// One machine's unusual crashes, told as one story.
struct MachineStory {
  SuspectHost suspect;
  /// The evidence for its verdict, without the count of its crashes.
  std::string evidence;
  /// Its episodes in the story, by cluster.
  std::map<Index, std::uint64_t> episodes;
};

/// The suspect machines, the likeliest to be faulty first. `causes` is by cluster.
std::vector<MachineStory> judge_machines(const Cohort& cohort, const std::vector<Causes>& causes,
                                         const std::vector<OutlierHost>& with_rare_crashes, const FaultLookup& look_up);

}  // namespace inquest
