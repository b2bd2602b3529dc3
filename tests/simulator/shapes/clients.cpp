// Shapes whose hosts are people's own computers.

#include <fmt/core.h>

#include <algorithm>

#include "shape.h"

namespace inquest::simulator {

Judge laptops(Random& random, std::size_t cases, Output& output) {
  // A host reports when it starts and then each hour. It can crash in any hour for which it is up.
  std::vector<PlainCase> hours_up;
  const auto run = [&](const std::string& host, const char* kind, Time start, Time hours) {
    const Names labels = {{"kind", kind}};
    for (Time done = 0; done <= hours; ++done) {
      output.report(host, labels, start + done * hour);
      if (done < hours) hours_up.push_back({.time = start + done * hour, .host = host, .labels = labels});
    }
  };
  for (int i = 0; i < 100; ++i) run(fmt::format("server{}", i), "server", first_day, Time{7} * 24);
  for (int i = 0; i < 300; ++i) {
    for (Time date = first_day; date < first_day + 7 * day; date += day)
      run(fmt::format("laptop{}", i), "laptop", date + 8 * hour + random.within(2 * hour), 8);
  }
  const auto bug = random.ranks(8);
  for (std::size_t i = 0; i < cases; ++i) {
    PlainCase crash = hours_up[random.below(hours_up.size())];
    crash.site = fmt::format("steady{}", bug());
    crash.time += random.within(hour);
    output.add(crash);
  }
  return [](const Study& study, Scores&) { return clears_the_background(study) && study.suspect_hosts.empty(); };
}

Judge desktops_that_repeat(Random& random, std::size_t cases, Output& output) {
  static const std::string planted = "vendor200.dll";
  const auto bug = random.ranks(cases / 50);
  const auto gpu = random.ranks(300);
  const auto locale = random.ranks(60);
  const auto library = random.ranks(3000, 1.1);
  std::size_t users = 0;
  const auto next_user = [&](const std::string& site) {
    PlainCase crash{.site = site,
                    .host = fmt::format("pc{:08x}-{}", random.below(1U << 31), users++),
                    .labels = {{"os", random.below(3) == 0 ? "10" : "11"},
                               {"gpu", fmt::format("gpu{}", gpu())},
                               {"locale", fmt::format("locale{}", locale())}},
                    .modules = {{"system.dll", "1"}}};
    for (int i = 0; i < 8; ++i) {
      const std::string name = fmt::format("vendor{}.dll", library());
      crash.modules[name] = std::to_string(random.below(5));
    }
    return crash;
  };
  const auto add = [&](PlainCase crash, std::size_t times) {
    for (std::size_t i = 0; i < times; ++i) {
      crash.time = first_day + random.within(30 * day);
      output.add(crash);
    }
  };
  for (std::size_t i = 0; i < cases; ++i) {
    const std::size_t times = random.uniform() < 0.03 ? 3 + random.below(4) : 1;
    add(next_user(fmt::format("steady{}", bug())), times);
  }
  for (int i = 0; i < 40; ++i) {
    PlainCase crash = next_user("planted");
    crash.modules[planted] = std::to_string(random.below(5));
    add(crash, 1);
  }
  // The library must be the conclusion with the most episodes at stake.
  return [](const Study& study, Scores& scores) {
    const std::vector<Finding>& findings = cluster_at(study, "planted").findings;
    scores["false_finding"].add(!clears_the_background(study) || !study.suspect_hosts.empty());
    if (findings.size() != 1 || findings[0].feature.value != planted) return false;
    const std::uint64_t at_stake = findings[0].excess_episodes;
    return std::ranges::all_of(study.suspect_hosts,
                               [&](const SuspectHost& host) { return host.episodes < at_stake; }) &&
           std::ranges::all_of(study.clusters, [&](const ClusterStudy& entry) {
             return entry.findings.empty() || entry.findings[0].excess_episodes <= at_stake;
           });
  };
}

}  // namespace inquest::simulator
