#include "store/store.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "codec/case_codec.h"

namespace inquest {
namespace {

constexpr Time march = 1772323200;
constexpr Time hour = 3600;

Case case_at(const std::string& id, const std::string& site) {
  return {.id = id,
          .circumstances = {.time = march, .time_source = TimeSource::label},
          .derived = {.mechanism = "abort", .site = site}};
}

/// tests/store/test_clickhouse.py runs these too, giving a URL in which "%" stands for the test's name.
class AnyStore : public testing::Test {
 protected:
  void TearDown() override {
    store.reset();
    if (url == nullptr) std::filesystem::remove(location);
  }

  std::string new_location() const {
    if (url == nullptr) return fmt::format("{}inquest-{}.db", testing::TempDir(), getpid());
    std::string named = url;
    return named.replace(named.find('%'), 1, testing::UnitTest::GetInstance()->current_test_info()->name());
  }

  void add(const std::vector<Case>& cases) const { store->add(cases); }
  void move(const std::string& id, const std::string& site) const {
    store->replace_derived(std::vector<EncodedCase>{{.id = id, .derived = encode(case_at(id, site).derived)}});
  }

  const char* url = std::getenv("INQUEST_TEST_STORE");
  std::string location = new_location();
  std::unique_ptr<Store> store = open_store(location, StoreAccess::create, Durability::synced);
};

TEST_F(AnyStore, NotesFollowAClusterOnlyWhenAllItsCasesHaveLeft) {
  add({case_at("a", "old"), case_at("b", "old")});
  const std::string old = cluster_id("abort", "old");
  for (const ClusterStatus status : {ClusterStatus::open, ClusterStatus::ignored, ClusterStatus::fixed})
    store->add_note({.cluster = old, .time = march, .status = status, .build = "2.4"});
  store->add_note({.cluster = old, .time = march + 1, .text = "a remark"});
  move("a", "new");
  EXPECT_EQ(store->cluster_histories().begin()->first, old);
  move("b", "new");
  const ClusterHistory history = store->cluster_histories().at(cluster_id("abort", "new"));
  EXPECT_EQ(history.notes.size(), 4U);
  EXPECT_EQ(history.status, ClusterStatus::fixed);
  EXPECT_EQ(history.status_time, march);
  EXPECT_EQ(store->moves().at(0).cases, 2);
}

TEST_F(AnyStore, HostSpansEndAtAChangeOfLabelsOrALongSilence) {
  std::vector<SideRecord> reports;
  for (const auto& [hours, kernel] : {std::pair{0, "a"}, {20, "a"}, {40, "a"}, {41, "b"}, {100, "b"}, {100, "b"}})
    reports.emplace_back(HostReport{"h1", march + hours * hour, {{"kernel", kernel}}});
  store->add_records(reports);
  const std::vector<HostSpan> spans = store->host_spans({});
  ASSERT_EQ(spans.size(), 3U);
  EXPECT_EQ(spans[0].last - spans[0].first, 40 * hour);
  EXPECT_EQ(spans[2].reports, 1U);
  EXPECT_EQ(store->host_spans({.labels = {{"kernel", "b"}, {"never reported", "x"}}}).size(), 2U);
  EXPECT_EQ(store->host_spans({.since = march + hour}).at(0).reports, 2U);
}

TEST_F(AnyStore, PagesCoverEveryCaseOnce) {
  std::vector<Case> cases;
  cases.reserve(25);
  for (int i = 0; i < 25; ++i) cases.push_back(case_at(std::to_string(i), i % 5 == 0 ? "rare" : "common"));
  cases[7].circumstances.time = march + 1;
  add(cases);
  std::set<std::string> seen;
  for (CaseQuery query{.cluster = cluster_id("abort", "common"), .limit = 6}; query.offset < 30; query.offset += 6) {
    EXPECT_EQ(store->count_cases(query), 20U);
    for (const CaseSummary& one : store->list_cases(query)) EXPECT_TRUE(seen.insert(one.id).second);
  }
  EXPECT_EQ(seen.size(), 20U);
  EXPECT_EQ(store->list_cases({.limit = 1}).at(0).id, "7");
}

TEST_F(AnyStore, AWriterSeesAndSurvivesAnotherOnesPruning) {
  add({case_at("a", "site")});
  const std::uint64_t before = store->revision();
  open_store(location, StoreAccess::write)->remove_before(march + 1);
  EXPECT_NE(store->revision(), before);
  add({case_at("b", "site")});
  EXPECT_EQ(store->population({}).clusters.at(0).site, "site");
}

TEST_F(AnyStore, ATimeThatNoClockGaveCountsAsNone) {
  std::vector<Case> cases = {case_at("early", "site"), case_at("late", "site"), case_at("sound", "site")};
  cases[0].circumstances.time = -1;
  cases[1].circumstances.time = INT64_MAX;
  add(cases);
  const Cluster cluster = store->population({}).clusters.at(0);
  EXPECT_EQ(cluster.first_seen, march);
  EXPECT_EQ(cluster.last_seen, march);
  EXPECT_EQ(store->load("late").circumstances.time_source, TimeSource::none);
}

TEST_F(AnyStore, NotesFollowWholeIdsAndSurviveACircleOfMoves) {
  store->add_records(std::vector<SideRecord>{
      ClusterMove{"ab", "cd", 1}, ClusterMove{"cd", "ab", 1}, ClusterMove{"a b", "c", 1}, ClusterMove{"a", "b c", 1},
      ClusterNote{.cluster = "c", .time = march}, ClusterNote{.cluster = "ab", .time = march}});
  EXPECT_EQ(store->moves().size(), 4U);
  const auto histories = store->cluster_histories();
  EXPECT_TRUE(histories.contains("c") && histories.contains("ab"));
}

}  // namespace
}  // namespace inquest
