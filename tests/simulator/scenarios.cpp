#include "scenarios.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"

namespace inquest::simulator {
namespace {

constexpr std::size_t planted_episodes = 20;

bool has(const Names& names, const std::string& key, const std::string& value) {
  const auto found = names.find(key);
  return found != names.end() && found->second == value;
}

Bug on_a_host(World& world, const std::string& mechanism = "abort") {
  if (world.bad_host.empty()) world.bad_host = world.hosts[world.below(world.hosts.size())].name;
  return {.mechanism = mechanism, .site = "planted", .cause = {{Feature::Kind::label, "host", world.bad_host}}};
}

Bug on_a_label(World& world, const std::string& key, double share) {
  world.on_share(share, [&](Host& host) { host.labels[key] = "bad"; });
  return {.site = "planted_" + key,
          .cause = {{Feature::Kind::label, key, "bad"}},
          .risk = [key](const Host& host, Time) { return has(host.labels, key, "bad"); }};
}

Bug on_a_library(World& world, const std::string& library, double share) {
  world.on_share(share, [&](Host& host) { host.modules[library] = "2.0"; });
  return {.site = "planted_" + library.substr(0, library.find('.')),
          .cause = {{Feature::Kind::module_version, "module_version", library + "@2.0"}},
          .risk = [library](const Host& host, Time) { return has(host.modules, library, "2.0"); }};
}

Bug on_the_new_build() {
  return {.site = "planted_build",
          .cause = {{Feature::Kind::module_version, "module_version", "server@2"}},
          .risk = [](const Host& host, Time time) { return host.runs_new_build(time); }};
}

Bug on_a_pair(World& world) {
  Bug bug = on_a_library(world, "lib0.so", 0.3);
  const Bug kernel = on_a_label(world, "kernel", 0.3);
  bug.cause.push_back(kernel.cause.front());
  bug.risk = [first = bug.risk, second = kernel.risk](const Host& host, Time time) {
    return first(host, time) * second(host, time);
  };
  // If the two features hardly overlap by chance, the overlap is forced.
  while (std::ranges::count_if(world.hosts, [&](const Host& host) { return bug.risk(host, 0) > 0; }) < 10) {
    Host& host = world.hosts[world.below(world.hosts.size())];
    host.modules["lib0.so"] = "2.0";
    host.labels["kernel"] = "bad";
  }
  return bug;
}

/// A bug whose rate is multiplied by each label that a host has.
void add_graded(World& world, const std::vector<Effect>& effects, std::size_t episodes) {
  const auto rate = [effects](const Host& host) {
    double product = 1;
    for (const auto& [label, ratio] : effects) product *= has(host.labels, label.name, label.value) ? ratio : 1;
    return product;
  };
  const double highest = rate(std::ranges::max(world.hosts, {}, rate));
  world.add(
      {.site = "planted", .effects = effects, .risk = [=](const Host& host, Time) { return rate(host) / highest; }},
      episodes);
}

Effect raising(World& world, const std::string& key, double share, double ratio) {
  return {on_a_label(world, key, share).cause.front(), ratio};
}

/// A bad batch, and a worse lot within it.
void add_nested(World& world) {
  const Effect batch = raising(world, "batch", 0.4, 6);
  for (Host& host : world.hosts) {
    if (host.labels.contains("batch") && world.uniform() < 0.25) host.labels["lot"] = "bad";
  }
  add_graded(world, {batch, {{Feature::Kind::label, "lot", "bad"}, 6}}, 600);
}

/// A bad batch, on shelves that grow hotter toward the top.
void add_levels(World& world) {
  const Effect batch = raising(world, "batch", 0.4, 15);
  for (Host& host : world.hosts) host.labels["shelf"] = std::to_string(world.below(3));
  add_graded(world, {batch, {{Feature::Kind::label, "shelf", "1"}, 3}, {{Feature::Kind::label, "shelf", "2"}, 6}},
             1500);
}

/// Two bugs that no rule knows, in one cluster. `mark` is the one way in which the second looks different.
void add_mixture(World& world, Bug first, Bug second, const std::function<void(Look&)>& mark) {
  first.mechanism = second.mechanism = "unknown";
  first.site = second.site = "mixed";
  second.mark = mark;
  world.add(std::move(first), 40);
  world.add(std::move(second), 25);
}

void add_services(World& world) {
  for (Host& host : world.hosts) {
    // Each service is biased to some regions, and loads a library of its own.
    const std::size_t service = world.uniform() < 0.7 ? host.region % 3 : world.below(3);
    host.program = fmt::format("service{}", service);
    host.modules[fmt::format("libservice{}.so", service)] = "1.0";
    host.labels["role"] = host.program;
  }
  for (const std::size_t service : {0, 1, 2})
    world.add_background(4 - service, 200 - 60 * service, fmt::format("service{}", service));
}

void add_loop(World& world, Time gap) {
  const auto host = static_cast<Index>(world.below(world.hosts.size()));
  world.bad_host = world.hosts[host].name;
  world.bugs.push_back({.site = "looping", .cause = {{Feature::Kind::label, "host", world.bad_host}}});
  for (Time i = 0; i < 500; ++i)
    world.crashes.push_back(
        {.bug = static_cast<Index>(world.bugs.size() - 1), .host = host, .time = first_day + day + i * gap});
}

void add_onset(World& world, std::size_t episodes) {
  const Time length = world.until - first_day;
  world.add({.site = "planted", .onset = world.time_between(first_day + length * 3 / 10, first_day + length * 7 / 10)},
            episodes);
}

struct Scenario {
  std::string name;
  std::function<void(World&)> plant;
  std::size_t hosts = 300;
  bool has_background = true;
};

const std::vector<Scenario>& scenarios() {
  const auto misalign = [](Look& look) { look.stack_alignment = 8; };
  static const std::vector<Scenario> all = {
      {"host", [](World& w) { w.add(on_a_host(w), planted_episodes); }},
      {"cpu", [](World& w) { w.add(on_a_label(w, "cpu", 0.2), planted_episodes); }},
      {"library", [](World& w) { w.add(on_a_library(w, "lib0.so", 0.2), planted_episodes); }},
      {"rollout", [](World& w) { w.add(on_the_new_build(), planted_episodes); }},
      {"pair", [](World& w) { w.add(on_a_pair(w), planted_episodes); }},
      {"nothing", [](World&) {}},
      {"graded", [](World& w) { add_graded(w, {raising(w, "cpu", 0.3, 5)}, 200); }},
      {"overlapping", [](World& w) { add_graded(w, {raising(w, "cpu", 0.25, 6), raising(w, "kernel", 0.4, 4)}, 600); }},
      {"nested", add_nested},
      {"levels", add_levels},
      {"one-huge", [](World& w) { w.add(on_a_library(w, "lib0.so", 0.2), 1500); }},
      {"two-huge",
       [](World& w) {
         w.add(on_a_library(w, "lib0.so", 0.2), 1500);
         w.add(on_a_library(w, "lib1.so", 0.5), 1500);
       }},
      {"services", add_services, 300, false},
      {"three-skews", [](World& w) { w.add(on_a_host(w, "stack-pointer-skew"), 3); }, 1000},
      {"six-rare",
       [](World& w) {
         for (int i = 0; i < 26; ++i) {
           Bug bug = i < 6 ? on_a_host(w) : Bug();
           bug.site = fmt::format("rare{}", i);
           w.add(std::move(bug), 1);
         }
       }},
      {"loop", [](World& w) { add_loop(w, 30); }},
      {"slow-loop", [](World& w) { add_loop(w, episode_gap + 60); }},
      {"mixture",
       [=](World& w) {
         const Bug library = on_a_library(w, "lib0.so", 0.2);
         add_mixture(w, library, on_a_host(w), misalign);
       }},
      {"mixture-by-stack",
       [](World& w) { add_mixture(w, {}, on_a_library(w, "lib0.so", 0.2), [](Look& look) { look.caller = 9; }); }},
      {"onset", [](World& w) { add_onset(w, 40); }},
      {"onset-of-20", [](World& w) { add_onset(w, planted_episodes); }},
      {"end",
       [](World& w) {
         w.add({.site = "planted", .end = w.time_between(first_day + 4 * day, first_day + 10 * day)}, 40);
       }},
      {"daily", [](World& w) { w.add({.site = "planted", .is_daily = true}, planted_episodes); }},
      {"half-the-fleet", [](World& w) { w.add(on_a_library(w, "lib0.so", 0.5), planted_episodes); }},
      {"forty-hosts", [](World& w) { w.add(on_a_label(w, "cpu", 0.2), planted_episodes); }, 40},
      {"uneven-hosts", [](World& w) { w.noise_shape = 0.5; }},
  };
  return all;
}

}  // namespace

std::vector<std::string> scenario_names() {
  std::vector<std::string> names;
  for (const Scenario& scenario : scenarios()) names.push_back(scenario.name);
  return names;
}

World make_world(const std::string& scenario, std::uint64_t seed) {
  const auto found = std::ranges::find(scenarios(), scenario, &Scenario::name);
  if (found == scenarios().end()) fail("there is no scenario '{}'", scenario);
  World world(hash64(fmt::format("{} {}", scenario, seed)), found->hosts, 12, 14 * day);
  found->plant(world);
  if (found->has_background) world.add_background(8, 400);
  return world;
}

World make_large_world(std::uint64_t seed, std::size_t cases) {
  World world(seed, 5000, 79, 90 * day);
  // Loops would make the study's work smaller.
  world.loop_chance = 0;
  world.add(on_a_pair(world), cases / 200);
  world.add(on_a_host(world, "stack-pointer-skew"), cases / 5000);
  world.add(on_a_label(world, "cpu", 0.2), cases / 200);
  world.add(on_the_new_build(), cases / 200);
  for (const char* library : {"lib1.so", "lib2.so", "lib3.so"})
    world.add(on_a_library(world, library, 0.2), cases / 100);
  add_mixture(world, {}, on_a_library(world, "lib4.so", 0.1), [](Look& look) { look.stack_alignment = 8; });
  world.add_background(1992, cases - std::min(cases, world.crashes.size()));
  // Cases reach a store in order of time.
  std::ranges::stable_sort(world.crashes, {}, &Crash::time);
  return world;
}

}  // namespace inquest::simulator
