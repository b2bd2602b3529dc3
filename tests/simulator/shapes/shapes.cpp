#include "shapes.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/study/fleet_reports.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "codec/json_writer.h"
#include "model/case.h"
#include "shape.h"
#include "store/population_builder.h"
#include "store/uptime.h"
#include "study/study.h"

namespace inquest::simulator {
namespace {

const std::vector<Shape>& shapes() {
  static const std::vector<Shape> all = {
      {"cd", continuous_delivery, 10'000},
      {"churn", churn, 10'000},
      {"laptops", laptops, 1000},
      {"desktop-repeat", desktops_that_repeat, 100'000},
      {"k8s-replicas", pods, 10'000, "node"},
      {"busy-host", one_busy_host, 5000},
      {"worse-release", worse_release, 800},
      {"scattered-faults", scattered_faults, 2000},
  };
  return all;
}

const Shape& shape_named(const std::string& name) {
  const auto found = std::ranges::find(shapes(), name, &Shape::name);
  if (found == shapes().end()) fail("there is no shape '{}'", name);
  return *found;
}

Judge make(const Shape& shape, std::uint64_t seed, std::size_t cases, Output& output) {
  Random random(hash64(fmt::format("{} {}", shape.name, seed)));
  return shape.make(random, cases, output);
}

class InMemory final : public Output {
 public:
  void add(const PlainCase& crash) override {
    const std::string site = is_local(crash.mechanism) ? crash.site : "";
    builder.add({.cluster = builder.cluster(cluster_id(crash.mechanism, site), crash.mechanism, site),
                 .host = builder.name(crash.host),
                 .stack = hash64(crash.site),
                 .first = crash.time,
                 .last = crash.time,
                 .label_set = builder.label_set({crash.labels.begin(), crash.labels.end()}),
                 .module_set = builder.module_set({crash.modules.begin(), crash.modules.end()}),
                 .program = builder.name(crash.program),
                 .cases = 1});
  }

  void report(const std::string& host, const Names& labels, Time time) override {
    reports_.try_emplace(host, HostDay{host, labels}).first->second.times.push_back(time);
  }

  std::vector<HostSpan> uptime() const {
    std::vector<HostSpan> spans;
    for (const auto& [host, reports] : reports_)
      std::ranges::move(find_uptime({&reports, 1}), std::back_inserter(spans));
    return spans;
  }

  PopulationBuilder builder;

 private:
  std::map<std::string, HostDay> reports_;
};

class Printer final : public Output {
 public:
  void add(const PlainCase& crash) override {
    JsonWriter json;
    json.object([&] {
      json.key("id").text(fmt::format("c{:07}", cases_++));
      json.key("time").time(crash.time);
      json.key("mechanism").text(crash.mechanism);
      json.key("program").text(crash.program);
      json.key("stack").array(std::array{crash.site, std::string("serve")},
                              [&](const std::string& name) { json.text(name); });
      json.key("modules").objects(crash.modules, [&](const auto& module) {
        json.key("name").text(module.first);
        json.key("version").text(module.second);
      });
      json.key("labels").object([&] {
        json.key("host").text(crash.host);
        for (const auto& [key, value] : crash.labels) json.key(key).text(value);
      });
    });
    fmt::print("{}\n", json.output());
  }

  void report(const std::string& host, const Names& labels, Time time) override {
    JsonWriter json;
    json.object([&] {
      json.key("record").text("host-report");
      json.key("host").text(host);
      json.key("time").time(time);
      json.key("labels").object([&] {
        for (const auto& [key, value] : labels) json.key(key).text(value);
      });
    });
    fmt::print("{}\n", json.output());
  }

 private:
  std::size_t cases_ = 0;
};

}  // namespace

std::vector<std::string> shape_names() {
  std::vector<std::string> names;
  for (const Shape& shape : shapes()) names.push_back(shape.name);
  return names;
}

void score_shape(const std::string& name, std::uint64_t seed, std::map<std::string, Scores>& by_method) {
  const Shape& shape = shape_named(name);
  InMemory made;
  const Judge judge = make(shape, seed, shape.cases, made);
  const Population population = std::move(made.builder).build();
  const auto score = [&](std::optional<Fleet> fleet, Scores& scores) {
    Warnings warnings;
    const Study result =
        study(population, {.setting = {.fleet = std::move(fleet), .machine = shape.machine}}, warnings);
    const bool is_right = judge(result, scores);
    scores["right"].add(is_right);
  };
  if (!made.fleet.empty()) score(made.fleet, by_method["fleet"]);
  score(fleet_from_uptime(made.uptime(), population, shape.machine), by_method["no-fleet"]);
}

void print_shape(const std::string& name, std::uint64_t seed, std::optional<std::size_t> cases) {
  const Shape& shape = shape_named(name);
  Printer printer;
  make(shape, seed, cases.value_or(shape.cases), printer);
}

}  // namespace inquest::simulator
