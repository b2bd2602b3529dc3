#include "store/store.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/base64.h"
#include "base/csv.h"
#include "base/line_splitter.h"
#include "model/case_codec.h"
#include "model/record_line.h"
#include "net/url.h"

namespace inquest {
namespace {

constexpr Time march = 1772323200;
constexpr Time hour = 3600;

Case case_at(const std::string& id, const std::string& site) {
  return {.id = id,
          .circumstances = {.time = march, .time_source = TimeSource::label},
          .derived = {.mechanism = "abort", .site = site}};
}

/// tests/test_clickhouse.py runs these too, giving a URL in which "%" stands for the test's name.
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
  store->add_records(std::vector<SideRecord>{ClusterMove{"ab", "cd", 1}, ClusterMove{"cd", "ab", 1},
                                             ClusterMove{"a b", "c", 1}, ClusterMove{"a", "b c", 1},
                                             ClusterNote{.cluster = "c", .time = march},
                                             ClusterNote{.cluster = "ab", .time = march}});
  EXPECT_EQ(store->moves().size(), 4U);
  const auto histories = store->cluster_histories();
  EXPECT_TRUE(histories.contains("c") && histories.contains("ab"));
}

TEST(RecordLine, KeepsBytesThatAreNotText) {
  Case original = case_at("a", "caf\xe9");
  original.derived.analyser_version = 1;
  original.derived.message = std::string("\xff\0!", 3);
  original.derived.modules = {{.name = "lib\x80.so", .path = "/\xfe"}};
  original.derived.threads = {{.id = -1, .frames = {{.address = UINT64_MAX, .function = "\xc0"}}}};
  original.derived.measurements = {{"pc", INT64_MIN}, {"other", "\xe9"}};
  original.observed.process = {
      .architecture = &aarch64::architecture, .system = System::macos, .mappings_are_complete = false};
  const Case copy = std::get<Case>(LineParser().parse(format_line(original)));
  EXPECT_EQ(encode(copy.derived), encode(original.derived));
  EXPECT_EQ(encode(copy.observed), encode(original.observed));
  EXPECT_FALSE(copy.observed.process.mappings_are_complete);
}

TEST(Base64, MatchesTheStandard) {
  for (const auto& [plain, text] : {std::pair{"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foobar", "Zm9vYmFy"}}) {
    EXPECT_EQ(to_base64(as_bytes(plain)), text);
    EXPECT_EQ(as_text(from_base64(text)), plain);
  }
}

TEST(LineSplitter, CountsLinesAcrossBlocksAndOverlongOnes) {
  const File file = File::temporary();
  file.write(as_bytes(std::string((256 << 10) - 1, 'a') + "\r\n" + std::string(2 << 20, 'b') + "\r\n\nc\rd"));
  const auto stream = open_stream(file);
  LineSplitter lines(*stream, 300'000);
  std::vector<std::size_t> sizes;
  while (const auto line = lines.next()) sizes.push_back(std::min<std::size_t>(line->size(), 300'001));
  EXPECT_EQ(sizes, (std::vector<std::size_t>{(256 << 10) - 1, 300'001, 0, 1, 1}));
  EXPECT_EQ(lines.number(), 5U);
}

TEST(Url, GivesItsParts) {
  const Url url = parse_url("HTTPS://me:a%2Fb@c@[::1]:8443/path?x=1#part");
  EXPECT_EQ(url.origin(), "https://[::1]:8443");
  EXPECT_EQ(url.password + " " + url.path + " " + url.query, "a/b@c /path x=1");
  EXPECT_TRUE(is_loopback(url.host) && is_loopback("127.1.2.3") && !is_loopback("127.0.0.1.example"));
  for (const char* bad : {"host:80", "http://", "http://h:0", "http://h:x", "http://[::1", "http://h/a\r\nb"})
    EXPECT_THROW(parse_url(bad), Error) << bad;
}

TEST(Csv, PassesOverFencesCommentsAndATotal) {
  EXPECT_EQ(parse_csv("```csv\nhost,hours\na,1\n# retired, for now\nb,2\nTotal,3\n```\n", "host").rows.size(), 2U);
}

TEST(Dates, OtherSpellings) {
  for (const char* text : {"Sun Mar  1 10:00:00 UTC 2026", "01/Mar/2026:11:00:00 +0100", "March 1st, 2026 at 10:00 AM",
                           "Sun, 01 Mar 2026 10:00:00 GMT", "2026-03-01 11:00:00 +0100 CET", "1 March 2026 10 am"})
    EXPECT_EQ(parse_time(text), march + 10 * hour) << text;
  for (const char* text :
       {"1/3/26", "2026-03-01 10:00 IST", "46082.5", "1970-01-01T00:00:00+01:00", "2026-03-01 10:00 +"})
    EXPECT_THROW(parse_time(text), Error) << text;
}

TEST(Dates, OneInAColumnSettlesTheRest) {
  EXPECT_EQ(parse_time(parse_csv("host,from,until\na,01/03/2026,25/03/2026", "host").rows[0].cells[1]), march);
  EXPECT_EQ(parse_time(parse_csv("host,from,until\na,03/01/2026,03/25/2026", "host").rows[0].cells[1]), march);
  EXPECT_THROW(parse_csv("host,time\na,25/03/2026\nb,03/25/2026", "host"), Error);
}

}  // namespace
}  // namespace inquest
