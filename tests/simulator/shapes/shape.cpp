#include "shape.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "model/case.h"

namespace inquest::simulator {

std::function<std::size_t()> Random::ranks(std::size_t count, double power) {
  std::vector<double> weights;
  for (std::size_t rank = 1; rank <= count; ++rank) weights.push_back(std::pow(rank, -power));
  return [this, pick = std::discrete_distribution<std::size_t>(weights.begin(), weights.end())]() mutable {
    return pick(engine_);
  };
}

std::vector<Host> Random::hosts(std::size_t count) {
  std::vector<Host> made;
  made.reserve(count);
  const auto region = ranks(5, 0.5);
  for (std::size_t i = 0; i < count; ++i) {
    made.push_back({.name = fmt::format("h{}", i),
                    .labels = {{"region", fmt::format("region{}", region())},
                               {"cpu", fmt::format("cpu{}", below(5))},
                               {"kernel", fmt::format("6.{}", below(2))},
                               {"rack", fmt::format("rack{}", i / 20)}}});
  }
  return made;
}

void add_background(Random& random, const std::vector<Host>& hosts, std::size_t cases, Output& output) {
  const auto bug = random.ranks(30);
  for (std::size_t i = 0; i < cases; ++i) {
    const Host& host = hosts[random.below(hosts.size())];
    output.add({.site = fmt::format("steady{}", bug()),
                .time = first_day + random.within(14 * day),
                .host = host.name,
                .labels = host.labels});
  }
}

const ClusterStudy& cluster_at(const Study& study, const std::string& site, const std::string& mechanism) {
  const std::string id = cluster_id(mechanism, is_local(mechanism) ? site : "");
  const auto found = std::ranges::find(study.clusters, id, [](const ClusterStudy& entry) { return entry.cluster.id; });
  if (found == study.clusters.end()) fail("the study has no cluster at {}", site);
  return *found;
}

bool clears_the_background(const Study& study) {
  return std::ranges::none_of(study.clusters, [](const ClusterStudy& entry) {
    return entry.cluster.site.starts_with("steady") && !entry.findings.empty();
  });
}

}  // namespace inquest::simulator
