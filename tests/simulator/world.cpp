#include "world.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace inquest::simulator {
namespace {

constexpr std::size_t regions = 5;
constexpr std::size_t racks_in_a_region = 6;
constexpr std::size_t callers = 3;

}  // namespace

World::World(std::uint64_t seed, std::size_t host_count, std::size_t libraries, Time length)
    : hosts(host_count), until(first_day + length), random_(seed) {
  std::discrete_distribution<std::size_t> region({40, 25, 17, 11, 7});
  std::lognormal_distribution<double> size(0, 0.9);
  for (std::size_t i = 0; i < host_count; ++i) {
    Host& host = hosts[i] = {.name = fmt::format("h{:04}", i), .size = size(random_), .region = region(random_)};
    host.labels = {{"region", fmt::format("region{}", host.region)},
                   {"rack", fmt::format("rack{}-{}", host.region, below(racks_in_a_region))}};
  }
  deal([](Host& host, std::size_t value) { host.labels["cpu"] = fmt::format("cpu{}", value); }, 6);
  deal([](Host& host, std::size_t value) { host.labels["kernel"] = fmt::format("5.{}", value); }, 6);
  for (std::size_t library = 0; library < libraries; ++library) {
    const std::string name = fmt::format("lib{}.so", library);
    deal([&](Host& host, std::size_t value) { host.modules[name] = fmt::format("1.{}", value); }, 3);
  }
  // Half the fleet is upgraded, host by host, which gives the new build about a fifth of the hours.
  on_share(0.5,
           [&](Host& host) { host.upgraded = time_between(first_day + length * 4 / 10, first_day + length * 8 / 10); });
}

std::vector<double> World::uneven_weights(std::size_t count) {
  std::vector<double> weights(count);
  for (double& weight : weights) weight = std::exponential_distribution<double>()(random_);
  return weights;
}

void World::deal(const std::function<void(Host&, std::size_t)>& give, std::size_t values) {
  std::vector<std::discrete_distribution<std::size_t>> by_region;
  for (std::size_t region = 0; region < regions; ++region) {
    const std::vector<double> weights = uneven_weights(values);
    by_region.emplace_back(weights.begin(), weights.end());
  }
  for (Host& host : hosts) give(host, by_region[host.region](random_));
}

void World::on_share(double share, const std::function<void(Host&)>& change) {
  const std::vector<double> leaning = uneven_weights(regions);
  std::vector<std::pair<double, Host*>> queue;
  double left = 0;
  for (Host& host : hosts) {
    queue.emplace_back(std::exponential_distribution<double>(leaning[host.region])(random_), &host);
    left += share * host.size;
  }
  std::sort(queue.begin(), queue.end());
  for (auto next = queue.begin(); next != queue.end() && left > 0; ++next) {
    change(*next->second);
    left -= next->second->size;
  }
}

void World::add(Bug bug, std::size_t episodes) {
  std::gamma_distribution<double> noise(noise_shape);
  std::vector<double> weights;
  std::vector<std::size_t> habits;
  for (const Host& host : hosts) {
    weights.push_back(host.size * noise(random_));
    habits.push_back(below(callers));
  }
  std::discrete_distribution<Index> pick(weights.begin(), weights.end());
  const auto number = static_cast<Index>(bugs.size());
  const auto only_host = std::ranges::find_if(hosts, [&](const Host& host) {
    return bug.cause.size() == 1 && bug.cause[0] == Feature{Feature::Kind::label, "host", host.name};
  });
  for (std::size_t made = 0; made < episodes;) {
    Crash crash{.bug = number,
                .host = only_host != hosts.end() ? static_cast<Index>(only_host - hosts.begin()) : pick(random_),
                .time = time_between(bug.onset.value_or(first_day), bug.end.value_or(until)),
                .workload = static_cast<std::uint8_t>(below(4))};
    if (bug.is_daily) crash.time = crash.time / day * day + 8 * hour + time_between(0, 600);
    if (bug.risk && uniform() >= bug.risk(hosts[crash.host], crash.time)) continue;
    ++made;
    // Half the time a host takes its own usual path into the bug, so that traits are not independent of hosts.
    crash.look = {.caller = static_cast<std::uint8_t>(uniform() < 0.5 ? habits[crash.host] : below(callers)),
                  .has_handler = uniform() < 0.5};
    if (bug.mark) bug.mark(crash.look);
    crashes.push_back(crash);
    crash.begins_episode = false;
    for (std::size_t left = uniform() < loop_chance ? 19 + below(481) : 0; left > 0; --left) {
      crash.time += time_between(5, 60);
      if (crash.time < until) crashes.push_back(crash);
    }
  }
  bugs.push_back(std::move(bug));
}

void World::add_background(std::size_t clusters, std::size_t episodes, const std::string& program) {
  double whole = 0;
  for (std::size_t rank = 1; rank <= clusters; ++rank) whole += 1 / static_cast<double>(rank);
  double sum = 0;
  std::size_t given = 0;
  for (std::size_t rank = 1; rank <= clusters; ++rank) {
    sum += 1 / static_cast<double>(rank);
    const auto due = static_cast<std::size_t>(std::llround(static_cast<double>(episodes) * sum / whole));
    add({.site = fmt::format("{}::step{}", program, rank),
         .risk = [program](const Host& host, Time) { return host.program == program ? 1 : 0; }},
        due - std::exchange(given, due));
  }
}

}  // namespace inquest::simulator
