#include <fmt/core.h>

#include <cstdio>

#include "base/hash.h"
#include "base/text.h"
#include "model/case.h"
#include "signature/traits.h"
#include "store/population_builder.h"
#include "world.h"

namespace inquest::simulator {
namespace {

const char* build_of(bool is_new) {
  return is_new ? "2" : "1";
}

Names labels_of(const Host& host, bool is_new) {
  Names labels = host.labels;
  labels["build"] = build_of(is_new);
  return labels;
}

Names modules_of(const Host& host, bool is_new) {
  Names modules = host.modules;
  modules[host.program] = build_of(is_new);
  return modules;
}

std::vector<std::string> stack_of(const Bug& bug, const Look& look) {
  return {bug.site, fmt::format("caller{}", look.caller), "serve"};
}

const char* handler_of(const Look& look) {
  return look.has_handler ? "same-stack" : "none";
}

/// Each host's labels and modules, as the members of a case's JSON: before its upgrade, then after.
std::vector<std::string> environments_in_json(const World& world) {
  std::vector<std::string> texts;
  for (const Host& host : world.hosts) {
    for (const bool is_new : {false, true}) {
      std::vector<std::string> modules;
      for (const auto& [name, version] : modules_of(host, is_new))
        modules.push_back(fmt::format(R"({{"name":"{}","version":"{}"}})", name, version));
      std::string text = fmt::format(R"("program":"{}","modules":[{}],"labels":{{"host":"{}")", host.program,
                                     join(modules, ","), host.name);
      for (const auto& [key, value] : labels_of(host, is_new)) text += fmt::format(R"(,"{}":"{}")", key, value);
      texts.push_back(std::move(text));
    }
  }
  return texts;
}

}  // namespace

Fleet fleet_of(const World& world) {
  Fleet fleet;
  for (const Host& host : world.hosts) {
    const auto add = [&](Time from, Time until, bool is_new) {
      fleet.push_back(
          {host.name, host.size * static_cast<double>(until - from) / hour, from, until, labels_of(host, is_new)});
    };
    add(first_day, host.upgraded.value_or(world.until), false);
    if (host.upgraded) add(*host.upgraded, world.until, true);
  }
  return fleet;
}

Population population_of(const World& world) {
  PopulationBuilder builder;
  std::map<std::tuple<Index, bool, int>, std::pair<Index, Index>> environments;
  std::map<std::tuple<Index, int, int, bool>, std::tuple<Index, std::uint64_t, Index>> looks;
  for (const Crash& crash : world.crashes) {
    const Host& host = world.hosts[crash.host];
    const bool is_new = host.runs_new_build(crash.time);
    const auto [environment, is_new_environment] = environments.try_emplace({crash.host, is_new, crash.workload});
    if (is_new_environment) {
      Names labels = labels_of(host, is_new);
      labels["workload"] = fmt::format("w{}", crash.workload);
      const Names modules = modules_of(host, is_new);
      environment->second = {builder.label_set({labels.begin(), labels.end()}),
                             builder.module_set({modules.begin(), modules.end()})};
    }
    const auto [look, is_new_look] =
        looks.try_emplace({crash.bug, crash.look.caller, crash.look.stack_alignment, crash.look.has_handler});
    if (is_new_look) {
      const Bug& bug = world.bugs[crash.bug];
      Derived derived{.measurements = {{"stack_alignment", std::int64_t{crash.look.stack_alignment}},
                                       {"handler", handler_of(crash.look)}}};
      std::vector<Frame>& frames = derived.threads.emplace_back().frames;
      for (const std::string& function : stack_of(bug, crash.look)) frames.push_back({.function = function});
      const std::string site = is_local(bug.mechanism) ? bug.site : "";
      look->second = {builder.cluster(cluster_id(bug.mechanism, site), bug.mechanism, site), stack_fingerprint(frames),
                      builder.trait_set(encoded_traits(derived))};
    }
    const auto [cluster, stack, traits] = look->second;
    builder.add({.cluster = cluster,
                 .host = builder.name(host.name),
                 .stack = stack,
                 .first = crash.time,
                 .last = crash.time,
                 .label_set = environment->second.first,
                 .module_set = environment->second.second,
                 .trait_set = traits,
                 .program = builder.name(host.program),
                 .cases = 1});
  }
  return std::move(builder).build();
}

void print_cases(const World& world) {
  const std::vector<std::string> environments = environments_in_json(world);
  std::size_t number = 0;
  for (const Crash& crash : world.crashes) {
    const Bug& bug = world.bugs[crash.bug];
    fmt::print(R"({{"id":"c{:07}","time":"{}","mechanism":"{}","stack":["{}"],"signal":"SIGSEGV",)"
               R"("measurements":{{"stack_alignment":{},"handler":"{}"}},{},"workload":"w{}"}}}})"
               "\n",
               number++, format_time(crash.time), bug.mechanism, join(stack_of(bug, crash.look), R"(",")"),
               crash.look.stack_alignment, handler_of(crash.look),
               environments[2 * crash.host + (world.hosts[crash.host].runs_new_build(crash.time) ? 1 : 0)],
               crash.workload);
  }
}

void print_fleet(const World& world) {
  const Fleet fleet = fleet_of(world);
  fmt::print("host,hours,from,until");
  for (const auto& [key, value] : fleet.front().labels) fmt::print(",{}", key);
  for (const FleetEntry& entry : fleet) {
    fmt::print("\n{},{},{},{}", entry.host, entry.hours.value_or(0), format_time(entry.from.value_or(0)),
               format_time(entry.until.value_or(0)));
    for (const auto& [key, value] : entry.labels) fmt::print(",{}", value);
  }
  fmt::print("\n");
}

}  // namespace inquest::simulator
