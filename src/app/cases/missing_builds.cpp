#include "app/cases/missing_builds.h"

#include <algorithm>
#include <set>

namespace inquest {

std::vector<MissingBuild> missing_builds_of(const Derived& derived) {
  std::set<std::string_view> with_unnamed_frames;
  for (const ThreadStack& thread : derived.threads) {
    for (const Frame& frame : thread.frames) {
      if (frame.function.empty()) with_unnamed_frames.insert(frame.module);
    }
  }
  std::vector<MissingBuild> builds;
  std::set<std::string_view> listed;
  for (const ModuleIdentity& module : derived.modules) {
    const bool no_binary = module.found == SymbolLevel::missing;
    const bool unnamed = module.found != SymbolLevel::debug_info && with_unnamed_frames.contains(module.name);
    // The vDSO has no file that a user could supply.
    const bool has_file = !module.path.starts_with("linux-");
    if (module.build_id.empty() || !has_file || (!no_binary && !unnamed) || !listed.insert(module.build_id).second)
      continue;
    builds.push_back({.build_id = module.build_id,
                      .name = module.name,
                      .path = module.path,
                      .lacks_binary = no_binary,
                      .cases = 1,
                      .cases_with_unnamed_frames = unnamed ? 1U : 0U});
  }
  return builds;
}

void MissingBuilds::add(const std::vector<MissingBuild>& builds) {
  for (const MissingBuild& build : builds) {
    MissingBuild& total = by_build_id_[build.build_id];
    // Workers finish in any order, so the smallest path is chosen to keep the result deterministic.
    if (total.cases == 0 || build.path < total.path) {
      total.build_id = build.build_id;
      total.name = build.name;
      total.path = build.path;
    }
    total.lacks_binary = total.lacks_binary || build.lacks_binary;
    total.cases += build.cases;
    total.cases_with_unnamed_frames += build.cases_with_unnamed_frames;
  }
}

std::vector<MissingBuild> MissingBuilds::list() const {
  std::vector<MissingBuild> builds;
  builds.reserve(by_build_id_.size());
  for (const auto& [id, build] : by_build_id_) builds.push_back(build);
  std::stable_sort(builds.begin(), builds.end(), [](const MissingBuild& a, const MissingBuild& b) {
    return std::pair(a.cases_with_unnamed_frames, a.cases) > std::pair(b.cases_with_unnamed_frames, b.cases);
  });
  return builds;
}

}  // namespace inquest
