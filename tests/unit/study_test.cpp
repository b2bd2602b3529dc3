#include "study/study.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "study/statistics.h"

namespace inquest {
namespace {

constexpr Index host_count = 120;

/// A simulated fleet. A host's region is its number modulo 4; hosts from 60 up load libx, and odd tens run kernel 6.
class Fleet {
 public:
  Fleet() {
    population_.names = {""};
    for (Index host = 0; host < host_count; ++host) {
      population_.hosts.push_back("h" + std::to_string(host));
      add_set({feature({Feature::Kind::label, "region", std::to_string(host % 4)}),
               feature({Feature::Kind::label, "kernel", host / 10 % 2 == 1 ? "6" : "5"})});
      std::vector<Index> modules;
      if (host >= 60) modules.push_back(feature({Feature::Kind::module, "module", "libx"}));
      if (host == 5) modules.push_back(feature({Feature::Kind::module_version, "module_version", "server@canary"}));
      add_set(modules);
    }
    for (Index i = 0; i < 6; ++i)
      add("null-dereference", [i](Index host) { return host * 7 % 11 % 3 == i % 3 ? 1 : 0; });
  }

  /// Adds a cluster with this many episodes on each host.
  void add(const char* mechanism, const std::function<std::uint32_t(Index)>& episodes_on,
           std::uint32_t cases_each = 1) {
    Cluster cluster{.mechanism = mechanism};
    for (Index host = 0; host < host_count; ++host) {
      const std::uint32_t episodes = episodes_on(host);
      if (episodes == 0) continue;
      population_.cells.push_back({.cluster = static_cast<Index>(population_.clusters.size()), .host = host, .label_set = 2 * host, .module_set = 2 * host + 1, .cases = episodes * cases_each, .episodes = episodes});
      cluster.episodes += episodes;
      cluster.count += episodes * cases_each;
      ++cluster.hosts;
    }
    population_.clusters.push_back(cluster);
  }

  /// Studies the last cluster, and checks that the background has no finding.
  ClusterStudy last() const {
    const Study result = study(population_);
    for (std::size_t i = 0; i + 1 < result.clusters.size(); ++i) EXPECT_TRUE(result.clusters[i].findings.empty());
    return result.clusters.back();
  }

 private:
  Index feature(const Feature& wanted) {
    auto& features = population_.features;
    if (std::count(features.begin(), features.end(), wanted) == 0) features.push_back(wanted);
    return static_cast<Index>(std::find(features.begin(), features.end(), wanted) - features.begin());
  }
  void add_set(std::vector<Index> set) {
    std::sort(set.begin(), set.end());
    population_.feature_sets.push_back(set);
  }

  Population population_;
};

TEST(Statistics, ExactTestsGiveKnownValues) {
  // Fisher's tea taster: 17/70 for three of four cups, 1/70 for all four.
  EXPECT_NEAR((TwoByTwo{3, 1, 1, 3}.fisher_p()), 17.0 / 70, 1e-12);
  EXPECT_NEAR((TwoByTwo{4, 0, 0, 4}.fisher_p()), 1.0 / 70, 1e-12);
  // With both shapes 1, every count is equally likely.
  EXPECT_NEAR(beta_binomial_tail(7, 9, 1, 1), 0.3, 1e-12);
}

TEST(Study, AHugeLibraryClusterDoesNotImplicateTheRest) {
  Fleet fleet;
  fleet.add("abort", [](Index host) { return host >= 60 ? 25 : 0; });
  const ClusterStudy result = fleet.last();
  ASSERT_EQ(result.findings.size(), 1U);
  EXPECT_EQ(result.findings[0].feature.value, "libx");
  EXPECT_EQ(result.verdict, Verdict::software);
}

TEST(Study, FindsAPair) {
  Fleet fleet;
  fleet.add("abort", [](Index host) { return host >= 60 && host / 10 % 2 == 1 ? 1 : 0; });
  const ClusterStudy result = fleet.last();
  ASSERT_EQ(result.findings.size(), 1U);
  EXPECT_EQ(result.findings[0].feature.value, "libx");
  ASSERT_EQ(result.findings[0].together_with.size(), 1U);
  EXPECT_EQ(result.findings[0].together_with[0].value, "6");
}

TEST(Study, ThreeSkewsNameAHost) {
  Fleet fleet;
  fleet.add("stack-pointer-skew", [](Index host) { return host == 9 ? 3 : 0; });
  EXPECT_EQ(fleet.last().verdict, Verdict::hardware_suspected);
}

TEST(Study, ABuildOfItsOwnClearsAHostsHardware) {
  Fleet fleet;
  fleet.add("stack-pointer-skew", [](Index host) { return host == 5 ? 12 : 0; });
  const ClusterStudy result = fleet.last();
  EXPECT_EQ(result.verdict, Verdict::host_specific);
  EXPECT_EQ(result.findings.at(0).ties.at(0).value, "server@canary");
}

TEST(Study, ACrashLoopIsOneWitness) {
  Fleet fleet;
  fleet.add("abort", [](Index host) { return host == 9 ? 1 : 0; }, 500);
  const ClusterStudy result = fleet.last();
  EXPECT_TRUE(result.findings.empty());
  EXPECT_EQ(result.verdict, Verdict::host_specific);
}

}  // namespace
}  // namespace inquest
