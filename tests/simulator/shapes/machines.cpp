// Shapes in which some machines stand out.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "shape.h"

namespace inquest::simulator {
namespace {

std::set<std::string> suspects(const Study& study) {
  std::set<std::string> names;
  for (const SuspectHost& suspect : study.suspect_hosts) names.insert(suspect.host);
  return names;
}

}  // namespace

Judge pods(Random& random, std::size_t cases, Output& output) {
  std::vector<Host> nodes = random.hosts(300);
  for (Host& node : nodes) node.labels["node"] = node.name;
  // A node runs four pods at a time, and each lives for six hours.
  const auto crash = [&](std::size_t node, const std::string& site, const char* mechanism) {
    const Time time = first_day + random.within(14 * day);
    output.add({.site = site,
                .time = time,
                .host = fmt::format("api-{}-{}-{}", node, (time - first_day) / (6 * hour), random.below(4)),
                .labels = nodes[node].labels,
                .mechanism = mechanism});
  };
  const auto bug = random.ranks(30);
  for (std::size_t i = 0; i < cases; ++i) {
    const std::string site = fmt::format("steady{}", bug());
    crash(random.below(nodes.size()), site, "null-dereference");
  }
  for (int i = 0; i < 30; ++i) crash(10, "skewed", "stack-pointer-skew");
  for (int i = 0; i < 30; ++i) crash(20, "stale", "use-after-free");
  for (int i = 0; i < 12; ++i) crash(30, fmt::format("rare{}", i), "wild-pointer");
  // One job fails, and is retried in eight new pods within ten minutes.
  const Time start = first_day + random.within(13 * day);
  for (Time i = 0; i < 8; ++i)
    output.add(
        {.site = "steady_job", .time = start + 70 * i, .host = fmt::format("job-{}", i), .labels = nodes[40].labels});
  return [](const Study& study, Scores&) {
    return clears_the_background(study) && suspects(study) == std::set<std::string>{"h10", "h20", "h30"};
  };
}

Judge one_busy_host(Random& random, std::size_t cases, Output& output) {
  const std::vector<Host> hosts = random.hosts(1000);
  for (const Host& host : hosts) output.fleet.push_back({.host = host.name, .labels = host.labels});
  add_background(random, hosts, cases, output);
  const auto add = [&](const char* mechanism, std::size_t episodes, std::size_t busy_host, std::size_t on_it) {
    for (std::size_t i = 0; i < episodes; ++i) {
      const Host& host = hosts[i < on_it ? busy_host : random.below(hosts.size())];
      const Time time = i < on_it ? static_cast<Time>(i) * 5 * hour : random.within(14 * day);
      output.add({.site = "common",
                  .time = first_day + time,
                  .host = host.name,
                  .labels = host.labels,
                  .mechanism = mechanism});
    }
  };
  add("null-dereference", 2579, 7, 62);
  add("stack-pointer-skew", 449, 8, 6);
  return [](const Study& study, Scores&) {
    const ClusterStudy& common = cluster_at(study, "common");
    const Verdict of_skews = cluster_at(study, "common", "stack-pointer-skew").verdict;
    return common.verdict == Verdict::software && common.findings.empty() && !common.repeat_hosts.empty() &&
           common.repeat_hosts[0].host == "h7" && of_skews != Verdict::hardware_suspected &&
           of_skews != Verdict::host_specific && study.suspect_hosts.empty();
  };
}

Judge scattered_faults(Random& random, std::size_t cases, Output& output) {
  static constexpr std::array mechanisms = {"null-dereference", "null-dereference", "wild-pointer", "wild-pointer",
                                            "bit-flip",         "wild-jump",        "abort"};
  const std::vector<Host> hosts = random.hosts(200);
  for (const Host& host : hosts) output.fleet.push_back({.host = host.name, .labels = host.labels});
  const auto crash = [&](const Host& host, std::size_t program, const std::string& site, const char* mechanism) {
    output.add({.site = fmt::format("{}_of_program{}", site, program),
                .time = first_day + random.within(14 * day),
                .host = host.name,
                .labels = host.labels,
                .mechanism = mechanism,
                .program = fmt::format("program{}", program)});
  };
  // Five programs run everywhere. Each has some common bugs, and a long tail of rare ones.
  const auto bug = random.ranks(60, 1.5);
  for (std::size_t i = 0; i < cases; ++i) {
    const std::size_t number = bug();
    crash(hosts[random.below(hosts.size())], i % 5, fmt::format("steady{}", number),
          mechanisms.at(number % mechanisms.size()));
  }
  for (std::size_t i = 0; i < 20; ++i) {
    const std::string site = fmt::format("hot_code{}", random.below(8));
    crash(hosts[9], i % 5, site, mechanisms.at(random.below(mechanisms.size())));
  }
  return [](const Study& study, Scores&) {
    return suspects(study) == std::set<std::string>{"h9"} &&
           study.suspect_hosts[0].verdict == Verdict::hardware_suspected;
  };
}

}  // namespace inquest::simulator
