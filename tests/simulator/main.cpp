// A seeded simulator of fleets and their crashes, for measuring how often the study is right.

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "codec/json_writer.h"
#include "scenarios.h"
#include "scoring.h"
#include "shapes/shapes.h"

namespace inquest::simulator {
namespace {

std::uint64_t number(const std::string& text) {
  const auto value = parse_integer(text);
  if (!value || *value < 0) fail("'{}' is not a count", text);
  return *value;
}

/// One JSON line for each method.
void measure(const std::string& scenario, std::uint64_t first_seed, std::uint64_t fleets) {
  std::map<std::string, Scores> by_method;
  for (std::uint64_t seed = first_seed; seed < first_seed + fleets; ++seed) {
    if (std::ranges::count(shape_names(), scenario) > 0) {
      score_shape(scenario, seed, by_method);
      continue;
    }
    const World world = make_world(scenario, seed);
    const Population population = population_of(world);
    score_study(world, population, true, by_method["fleet"]);
    score_study(world, population, false, by_method["no-fleet"]);
    score_plain_test(world, population, by_method["plain"]);
  }
  for (const auto& entry : by_method) {
    JsonWriter json;
    json.object([&] {
      json.key("scenario").text(scenario);
      json.key("method").text(entry.first);
      for (const auto& [name, rate] : entry.second)
        json.key(name).array(std::array{rate.count, rate.of}, [&](std::size_t count) { json.integer(count); });
    });
    fmt::print("{}\n", json.output());
  }
}

void print_truth(const World& world) {
  JsonWriter json;
  json.objects(world.bugs, [&](const Bug& bug) {
    json.key("mechanism").text(bug.mechanism);
    json.key("site").text(bug.site);
    json.key("onset").time(bug.onset);
    json.key("cause").objects(bug.cause, [&](const Feature& feature) {
      json.key("feature").text(feature.name);
      json.key("value").text(feature.value);
    });
  });
  fmt::print("{}\n", json.output());
}

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() >= 3 && arguments[0] == "measure") {
    const std::vector<std::string> named(arguments.begin() + 3, arguments.end());
    for (const std::string& scenario : named.empty() ? scenario_names() : named)
      measure(scenario, number(arguments[1]), number(arguments[2]));
    return;
  }
  if ((arguments.size() == 3 || arguments.size() == 4) && arguments[0] == "shape") {
    print_shape(arguments[2], number(arguments[1]),
                arguments.size() == 4 ? std::optional(number(arguments[3])) : std::nullopt);
    return;
  }
  const std::map<std::string, void (*)(const World&)> printers = {
      {"cases", print_cases}, {"fleet", print_fleet}, {"truth", print_truth}};
  if (arguments.size() != 3 || !printers.contains(arguments[0])) {
    fail(
        "usage: simulate measure FIRST_SEED FLEETS [SCENARIO|SHAPE]...\n"
        "       simulate cases|fleet|truth SEED SCENARIO|CASES\n"
        "       simulate shape SEED SHAPE [CASES]\n"
        "A number of cases gives the large fleet.\nThe scenarios are: {}\nThe shapes are: {}",
        join(scenario_names(), " "), join(shape_names(), " "));
  }
  const std::uint64_t seed = number(arguments[1]);
  printers.at(arguments[0])(parse_integer(arguments[2]) ? make_large_world(seed, number(arguments[2]))
                                                        : make_world(arguments[2], seed));
}

}  // namespace
}  // namespace inquest::simulator

int main(int count, char** arguments) {
  try {
    inquest::simulator::run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::fputs("\n", stderr);
    return 2;
  }
}
