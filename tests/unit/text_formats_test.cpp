#include <gtest/gtest.h>

#include <algorithm>

#include "arch/aarch64.h"
#include "base/base64.h"
#include "codec/case_codec.h"
#include "codec/record_line.h"
#include "input/csv.h"
#include "input/line_splitter.h"
#include "net/url.h"

namespace inquest {
namespace {

constexpr Time march = 1772323200;
constexpr Time hour = 3600;

CsvTable table_of(std::string_view content) {
  std::vector<std::string> warnings;
  return parse_csv(content, {.key_columns = {"host"}, .time_columns = {"from", "until", "time"}}, warnings);
}

TEST(RecordLine, KeepsBytesThatAreNotText) {
  Case original{.id = "a", .derived = {.mechanism = "abort", .site = "caf\xe9"}};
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
  EXPECT_EQ(as_text(from_base64("Zm9vYg")), "foob");
  for (const char* bad : {"Zg==Zg==", "    Zm9v", "Zm9v----", "Zm9vZ\n", "Zm 9", "Zm9\xff"})
    EXPECT_THROW(from_base64(bad), Error) << bad;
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

TEST(Csv, FindsTheHeaderUnderATitleAndKeepsQuotedSeparators) {
  const CsvTable table = table_of(
      "\xef\xbb\xbf"
      "Crashes, week 9\r\rHost;File\r\"a;\"\"b\";x\r;\r");
  EXPECT_EQ(table.columns, (std::vector<std::string>{"host", "file"}));
  ASSERT_EQ(table.rows.size(), 1U);
  EXPECT_EQ(table.rows[0].cells, (std::vector<std::string>{"a;\"b", "x"}));
  EXPECT_EQ(table.rows[0].line, 4U);
}

TEST(Csv, SkipsFencesCommentsAndATotal) {
  EXPECT_EQ(table_of("```csv\nhost,hours\na,1\n# retired, for now\nb,2\nTotal,3\n```\n").rows.size(), 2U);
}

TEST(Dates, OtherSpellings) {
  for (const char* text : {"Sun Mar  1 10:00:00 UTC 2026", "01/Mar/2026:11:00:00 +0100", "March 1st, 2026 at 10:00 AM",
                           "Sun, 01 Mar 2026 10:00:00 GMT", "2026-03-01 11:00:00 +0100 CET", "1 March 2026 10 am"})
    EXPECT_EQ(parse_time(text), march + 10 * hour) << text;
  for (const char* text :
       {"1/3/26", "2026-03-01 10:00 IST", "46082.5", "1970-01-01T00:00:00+01:00", "2026-03-01 10:00 +"})
    EXPECT_THROW(parse_time(text), Error) << text;
}

TEST(Dates, OneInAColumnDecidesTheOrderOfTheRest) {
  EXPECT_EQ(parse_time(table_of("host,from,until\na,01/03/2026,25/03/2026").rows[0].cells[1]), march);
  EXPECT_EQ(parse_time(table_of("host,from,until\na,03/01/2026,03/25/2026").rows[0].cells[1]), march);
  EXPECT_THROW(table_of("host,time\na,25/03/2026\nb,03/25/2026"), Error);
}

}  // namespace
}  // namespace inquest
