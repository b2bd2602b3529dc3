#include "study/study.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <random>

#include "render/json/study_json.h"
#include "store/population_builder.h"
#include "study/counts/statistics.h"

namespace inquest {
namespace {

constexpr Index host_count = 120;

/// A simulated fleet. A host's region is its number modulo 4; hosts from 60 up load libx, and odd tens run kernel 6.
class SmallFleet {
 public:
  SmallFleet() {
    for (Index i = 0; i < 6; ++i)
      add("null-dereference", [i](Index host) { return host * 7 % 11 % 3 == i % 3 ? 1 : 0; });
  }

  /// Adds a cluster with this many episodes on each host.
  void add(const char* mechanism, const std::function<std::uint32_t(Index)>& episodes_on,
           std::uint32_t cases_each = 1) {
    last_id_ = std::to_string(clusters_++);
    const Index cluster = builder_.cluster(last_id_, mechanism, "site");
    for (Index host = 0; host < host_count; ++host) {
      PopulationBuilder::Pairs modules;
      if (host >= 60) modules.emplace_back("libx", "");
      modules.emplace_back("server", host == 5 ? "canary" : "1");
      for (std::uint32_t episode = 0; episode < episodes_on(host); ++episode) {
        builder_.add({.cluster = cluster,
                      .host = builder_.name("h" + std::to_string(host)),
                      .stack = episode,
                      .first = 0,
                      .last = 0,
                      .label_set = builder_.label_set(
                          {{"region", std::to_string(host % 4)}, {"kernel", host / 10 % 2 == 1 ? "6" : "5"}}),
                      .module_set = builder_.module_set(modules),
                      .cases = cases_each});
      }
    }
  }

  /// Studies the last cluster, and checks that the background has no finding.
  ClusterStudy last() {
    Warnings warnings;
    ClusterStudy wanted;
    for (const ClusterStudy& entry : study(std::move(builder_).build(), {}, warnings).clusters) {
      if (entry.cluster.id == last_id_) {
        wanted = entry;
      } else {
        EXPECT_TRUE(entry.findings.empty());
      }
    }
    return wanted;
  }

 private:
  PopulationBuilder builder_;
  int clusters_ = 0;
  std::string last_id_;
};

TEST(Statistics, ExactTestsGivePublishedValues) {
  // Fisher's tea taster: 17/70 for three of four cups, 1/70 for all four.
  EXPECT_NEAR((TwoByTwo{3, 1, 1, 3}.fisher_p()), 17.0 / 70, 1e-12);
  EXPECT_NEAR((TwoByTwo{4, 0, 0, 4}.fisher_p()), 1.0 / 70, 1e-12);
  // Fisher's convictions of twins, and the textbook table of 24 teenagers.
  EXPECT_NEAR((TwoByTwo{10, 3, 2, 15}.fisher_p()), 0.0004652, 1e-7);
  EXPECT_NEAR((TwoByTwo{9, 1, 3, 11}.fisher_p()), 0.001379728, 1e-9);
  // 51 sixes in 235 throws of a die.
  EXPECT_NEAR(binomial_tail(51, 235, 1.0 / 6), 0.02654, 1e-5);
  // Newcombe's first example of Wilson's interval.
  EXPECT_NEAR(share_interval(81.0 / 263, 263).low, 0.2553, 1e-4);
  EXPECT_NEAR(share_interval(81.0 / 263, 263).high, 0.3662, 1e-4);
  // With both shapes 1, every count is equally likely.
  EXPECT_NEAR(beta_binomial_tail(7, 9, 1, 1), 0.3, 1e-12);
}

TEST(Statistics, TailsHoldFarFromTheMean) {
  EXPECT_NEAR(binomial_tail(1000, 1000, 0.6) / std::pow(0.6, 1000), 1, 1e-9);
  EXPECT_NEAR(binomial_tail(10, 1'000'000, 0.5), 1, 1e-6);
  EXPECT_NEAR((TwoByTwo{10, 50'000, 40'000, 10'000}.fisher_p()), 1, 1e-6);
}

struct Row {
  int cluster = 0;
  int host = 0;
  int label = 0;
  std::optional<Time> time;
  std::uint64_t id = 0;
};

/// The study of some rows, given one by one or grouped as an engine may group them.
std::string study_as_json(const std::vector<Row>& rows, bool grouped) {
  PopulationBuilder builder;
  std::map<std::tuple<int, int, int, Time, std::uint64_t>, Cell> groups;
  for (const Row& row : rows) {
    const Time time = row.time.value_or(no_time);
    const Cell cell{.cluster = builder.cluster(std::to_string(row.cluster), "abort", "f"),
                    .host = builder.name(row.host == 0 ? "" : std::to_string(row.host)),
                    .first = time,
                    .last = time,
                    .label_set = builder.label_set({{"kind", std::to_string(row.label)}}),
                    .example = row.id,
                    .cases = 1};
    const Time slot = row.host == 0 || !row.time ? time : time / episode_gap;
    const auto [group, is_new] =
        groups.try_emplace({row.cluster, row.host, row.label, slot, grouped ? 0 : row.id}, cell);
    if (is_new) continue;
    Cell& sum = group->second;
    sum.first = std::min(sum.first, time);
    sum.last = std::max(sum.last, time);
    sum.example = std::min(sum.example, row.id);
    ++sum.cases;
  }
  for (const auto& [key, cell] : groups) builder.add(cell);
  Warnings warnings;
  Study result = study(std::move(builder).build(), {.timelines = true}, warnings);
  for (ClusterStudy& entry : result.clusters) entry.cluster.example.id = std::to_string(entry.cluster.example_hash);
  JsonWriter json;
  json.object([&] { write_study(json, result, {}); });
  return json.output();
}

TEST(Population, DependsNeitherOnOrderNorOnGrouping) {
  std::mt19937 random(1);  // NOLINT(cert-msc*)
  std::vector<Row> rows;
  for (std::uint64_t id = 1; id <= 3000; ++id) {
    Row row{static_cast<int>(random() % 5), static_cast<int>(random() % 12), static_cast<int>(random() % 3),
            random() % 80'000, id};
    if (row.cluster == 0) row.label = 7;
    if (id % 50 == 0) row.time.reset();
    rows.push_back(row);
  }
  const std::string expected = study_as_json(rows, false);
  EXPECT_NE(expected.find("only with kind 7"), std::string::npos);
  std::shuffle(rows.begin(), rows.end(), random);
  EXPECT_EQ(study_as_json(rows, false), expected);
  EXPECT_EQ(study_as_json(rows, true), expected);
}

TEST(Study, AHugeLibraryClusterDoesNotImplicateTheRest) {
  SmallFleet fleet;
  fleet.add("abort", [](Index host) { return host >= 60 ? 25 : 0; });
  const ClusterStudy result = fleet.last();
  ASSERT_EQ(result.findings.size(), 1U);
  EXPECT_EQ(result.findings[0].feature.value, "libx");
  EXPECT_EQ(result.verdict, Verdict::software);
}

TEST(Study, FindsAPair) {
  SmallFleet fleet;
  fleet.add("abort", [](Index host) { return host >= 60 && host / 10 % 2 == 1 ? 1 : 0; });
  const ClusterStudy result = fleet.last();
  ASSERT_EQ(result.findings.size(), 1U);
  EXPECT_EQ(result.findings[0].feature.value, "libx");
  ASSERT_EQ(result.findings[0].together_with.size(), 1U);
  EXPECT_EQ(result.findings[0].together_with[0].value, "6");
}

TEST(Study, ThreeSkewsNameAHost) {
  SmallFleet fleet;
  fleet.add("stack-pointer-skew", [](Index host) { return host == 9 ? 3 : 0; });
  EXPECT_EQ(fleet.last().verdict, Verdict::hardware_suspected);
}

TEST(Study, ABuildOfItsOwnClearsAHostsHardware) {
  SmallFleet fleet;
  fleet.add("stack-pointer-skew", [](Index host) { return host == 5 ? 12 : 0; });
  const ClusterStudy result = fleet.last();
  EXPECT_EQ(result.verdict, Verdict::host_specific);
  EXPECT_EQ(result.findings.at(0).ties.at(0).value, "server@canary");
}

TEST(Study, ACrashLoopIsOneWitness) {
  SmallFleet fleet;
  fleet.add("abort", [](Index host) { return host == 9 ? 1 : 0; }, 500);
  const ClusterStudy result = fleet.last();
  EXPECT_TRUE(result.findings.empty());
  EXPECT_EQ(result.verdict, Verdict::host_specific);
}

}  // namespace
}  // namespace inquest
