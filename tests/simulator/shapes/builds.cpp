// Shapes whose causes are builds.

#include <fmt/core.h>

#include <algorithm>

#include "shape.h"

namespace inquest::simulator {
namespace {

constexpr std::size_t builds_in_a_year = 300;
constexpr Time build_life = 365 * day / builds_in_a_year;

/// The builds that have a bug.
struct Life {
  std::size_t first = 0;
  std::size_t last = builds_in_a_year - 1;
};

/// 500 hosts, each of which takes every build at its own time within six hours.
class Pipeline {
 public:
  Pipeline(Random& random, Output& output) : random_(random), output_(output), hosts_(random.hosts(500)) {
    for (std::size_t i = 0; i < hosts_.size(); ++i) delays_.push_back(random.within(6 * hour));
  }

  void crash(const std::string& site, const Life& life) {
    const std::size_t host = random_.below(hosts_.size());
    const std::size_t build = life.first + random_.below(life.last - life.first + 1);
    PlainCase made{
        .site = site,
        .time = first_day + static_cast<Time>(build) * build_life + delays_[host] + random_.within(build_life),
        .host = hosts_[host].name,
        .labels = hosts_[host].labels};
    made.labels["build"] = made.modules["server"] = fmt::format("1.{}.0", build);
    output_.add(made);
  }

 private:
  Random& random_;
  Output& output_;
  std::vector<Host> hosts_;
  std::vector<Time> delays_;
};

std::size_t number_of(const Feature& build) {
  return std::stoul(build.value.substr(build.value.find('.') + 1));
}

/// Nothing unless the cluster has exactly one finding, and that is a range of builds alone.
std::optional<BuildRange> only_range(const ClusterStudy& entry) {
  const bool is_alone = entry.findings.size() == 1 && entry.findings[0].together_with.empty();
  return is_alone ? entry.findings[0].builds : std::nullopt;
}

}  // namespace

Judge continuous_delivery(Random& random, std::size_t cases, Output& output) {
  static const std::vector<std::tuple<std::string, Life, int>> bugs = {
      {"since_250", {250}, 300}, {"from_100_to_110", {100, 110}, 200}, {"only_150", {150, 150}, 60}};
  Pipeline pipeline(random, output);
  const auto steady = random.ranks(30);
  for (std::size_t i = 0; i < cases; ++i) pipeline.crash(fmt::format("steady{}", steady()), {});
  for (const auto& [site, life, episodes] : bugs) {
    for (int i = 0; i < episodes; ++i) pipeline.crash(site, life);
  }
  return [](const Study& study, Scores&) {
    return clears_the_background(study) && std::ranges::all_of(bugs, [&](const auto& bug) {
             const auto& [site, life, episodes] = bug;
             const std::optional<BuildRange> range = only_range(cluster_at(study, site));
             return range && number_of(range->first) == life.first && number_of(range->last) == life.last;
           });
  };
}

Judge churn(Random& random, std::size_t cases, Output& output) {
  Pipeline pipeline(random, output);
  std::vector<Life> lives(cases / 100);
  for (Life& life : lives) {
    life.first = 10 + random.below(builds_in_a_year - 20);
    life.last = std::min(life.last, life.first + 3 + random.below(58));
  }
  const auto bug = random.ranks(lives.size(), 0.7);
  for (std::size_t i = 0; i < cases; ++i) {
    const std::size_t number = bug();
    pipeline.crash(fmt::format("bug{}", number), lives[number]);
  }
  return [lives](const Study& study, Scores& scores) {
    bool is_right = true;
    for (const ClusterStudy& entry : study.clusters) {
      const Life& life = lives[std::stoul(entry.cluster.site.substr(3))];
      const std::optional<BuildRange> range = only_range(entry);
      // A range that may not have ended is open, so its last build is the newest.
      const bool is_within =
          range && number_of(range->first) >= life.first && (number_of(range->last) <= life.last || !range->has_end);
      scores["one_range"].add(is_within);
      is_right = is_right && is_within;
      if (range)
        scores["start_within_bounds"].add(number_of(range->earliest) <= life.first &&
                                          life.first <= number_of(range->first));
    }
    return is_right;
  };
}

Judge worse_release(Random& random, std::size_t cases, Output& output) {
  std::vector<Host> hosts = random.hosts(100);
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    hosts[i].labels["build"] = i % 2 == 0 ? "4.1" : "4.2";
    output.fleet.push_back({.host = hosts[i].name, .labels = hosts[i].labels});
  }
  const auto bug = random.ranks(40, 0.5);
  for (std::size_t i = 0; i < cases; ++i) {
    const Host& host = hosts[2 * random.below(50) + (i % 4 == 0 ? 0 : 1)];
    output.add({.site = fmt::format("old_bug{}", bug()),
                .time = first_day + random.within(14 * day),
                .host = host.name,
                .labels = host.labels,
                .modules = {{"server", host.labels.at("build")}}});
  }
  return [](const Study& study, Scores&) {
    const auto is_the_release = [](const Finding& finding) { return finding.feature.value.ends_with("4.2"); };
    return study.overall && is_the_release(study.overall->finding) &&
           std::ranges::all_of(study.clusters, [&](const ClusterStudy& entry) {
             return std::ranges::all_of(entry.findings, is_the_release);
           });
  };
}

}  // namespace inquest::simulator
