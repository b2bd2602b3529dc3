#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "base/confined.h"
#include "base/file.h"
#include "base/output_file.h"
#include "base/text_decoder.h"
#include "base/time.h"
#include "base/unicode.h"
#include "process/worker_pool.h"

namespace inquest {
namespace {

using namespace std::string_literals;

template <typename Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Error, KeepsTheTextAfterANul) {
  EXPECT_EQ(error_of([] { with_context("a\0b"s, [] { fail("'{}' is bad", "c\0d"s); }); }),
            R"(a\x00b: 'c\x00d' is bad)");
}

TEST(File, APathWithANulDoesNotNameTheFileBeforeTheNul) {
  ASSERT_TRUE(File::open_regular("/proc/self/exe") && open_inside(open_folder("/proc/self"), "status", Links::refuse));
  EXPECT_FALSE(File::open_regular("/proc/self/exe\0.debug"s));
  EXPECT_FALSE(open_inside(open_folder("/proc/self"), "status\0x"s, Links::refuse));
  EXPECT_FALSE(path_exists("/\0x"s) || is_directory("/\0x"s));
  EXPECT_LT(open_folder("/\0x"s).descriptor(), 0);
  EXPECT_THROW(File::open("/dev/null\0x"s), Error);
  EXPECT_THROW(write_file("/dev/null\0x"s, ""), Error);
}

TEST(Time, ReadsCommonSpellings) {
  for (const char* written :
       {"2026-03-21T15:04:00Z", "2026-03-21 15:04", "2026-03-21T16:04:00.25+01:00", "21.03.2026 15:04:00",
        "3/21/2026 3:04 PM", "Sat, 21 Mar 2026 15:04:00 GMT", "20260321T150400Z", "1774105440", "1774105440000",
        "1774105440000000", "@1774105440.5", "21 March 2026 15:04", "21-Mar-2026 16:04 UTC+1",
        "2026/3/21 07:04 -0800 (PST)", "Sat Mar 21 15:04:00 UTC 2026", "Sat Mar 21 03:04:00 PM UTC 2026",
        "202603211504", "20260321150400", "20260321160400 +0100"}) {
    EXPECT_EQ(format_time(parse_time(written)), "2026-03-21T15:04:00Z") << written;
  }
}

TEST(Time, RefusesWhatIsAmbiguousOrImpossible) {
  for (const char* written :
       {"01/02/2026", "2026-02-30", "2026-03-01 25:00", "soon", "", "46102.6", "10/03/26", "2026-03-45", "2026-31",
        "2026-03-01 10:00:61", "2026-03-01 10:00 +25", "2026211", "202602301000"}) {
    EXPECT_THROW(parse_time(written), Error) << written;
  }
}

TEST(Time, GivesTheReasonForARefusal) {
  for (const auto& [written, reason] : {std::pair{"1/3/26", "four-digit year"},
                                        {"2026-03-01 10:00 CET", "names its zone"},
                                        {"46082", "count of days"},
                                        {"01/03/2026", "its day or its month first"},
                                        {"2150030110", "@2150030110"}}) {
    const char* const text = written;
    EXPECT_NE(error_of([&] { parse_time(text); }).find(reason), std::string::npos) << text;
  }
  EXPECT_THROW(parse_time("2026-03-01T10:00:00Z\0z"s), Error);
}

TEST(Time, TellsDigitsOfADateFromUnixTime) {
  EXPECT_EQ(format_time(parse_time("20260301")), "2026-03-01T00:00:00Z");
  EXPECT_EQ(format_time(parse_time("2026030110")), "2026-03-01T10:00:00Z");
  EXPECT_EQ(parse_time("@2026030110"), 2026030110);
  // The last six digits look like a month, a day and an hour.
  for (Time time = 1'000'030'110; time < 1'970'000'000; time += 1'000'000)
    ASSERT_EQ(parse_time(std::to_string(time)), time);
}

TEST(Unicode, DecodesOneAccentInEachEncoding) {
  for (const std::string& before : {""s, "host,site\nh1,"s, std::string(100'000, 'a'), "a stray \0 "s}) {
    for (const auto& [code_page, text] : {std::pair{"Z\xfcrich", "Zürich"},
                                          {"Gen\xe8ve", "Genève"},
                                          {"Troms\xf8", "Tromsø"},
                                          {"\xc5rhus", "Århus"},
                                          {"5 \x80", "5 €"}}) {
      EXPECT_EQ(decode_text(before + code_page), before + text);
      EXPECT_EQ(decode_text(before + text), before + text);
    }
  }
  EXPECT_EQ(decode_text(""), "");
  EXPECT_EQ(decode_text("\xff\xfe"s + "a\0\r\0\n\0\x3d\xd8\x42\xde"s), "a\n🙂");
}

TEST(Unicode, Utf16WaitsForTheRestOfACharacter) {
  const std::string text = "\0a\xd8\x3d\xde\x42\xde\x42\0z"s;
  for (std::size_t cut = 0; cut <= text.size(); ++cut) {
    std::string out;
    TextDecoder decoder("UTF-16BE");
    decoder.append(text.substr(0, cut), out);
    decoder.append(text.substr(cut), out);
    EXPECT_EQ(out, "a🙂\ufffdz") << cut;
  }
}

TEST(Unicode, InvalidBytesInNamesKeepTheirStoredForm) {
  EXPECT_EQ(to_valid_utf8("é caf\xe9 \x80\x81 \xc0\x80 \xed\xa0\x80 \xe2\x82"), "é café €\u0081 À€ í\u00a0€ â‚");
}

TEST(Unicode, ComposesAccents) {
  EXPECT_EQ(to_nfc("Zu\u0308rich"), "Z\u00fcrich");
  EXPECT_EQ(to_nfc("caf\xe9"), "caf\xe9");
}

TEST(Unicode, PrintableEscapesControlCodes) {
  EXPECT_EQ(printable("a\033[2J\xc2\x9b\xff"), "a\\x1b[2J\\x9b\xc3\xbf");
}

TEST(ProcessPool, ATaskThatDiesOrHangsCostsOnlyItself) {
  std::map<std::size_t, std::string> outcomes;
  ProcessPoolJob job{.tasks = 5, .workers = 2, .seconds_per_task = 1};
  job.work = [](std::size_t task) {
    if (task == 1) raise(SIGKILL);
    if (task == 2) pause();
    if (task == 3) fail("refused");
    return Bytes{'o', 'k'};
  };
  job.on_result = [&](std::size_t task, ByteView result) { outcomes[task] = as_text(result); };
  job.on_failure = [&](std::size_t task, const std::string& reason) { outcomes[task] = reason; };
  run_in_processes(job);
  EXPECT_EQ(outcomes, (std::map<std::size_t, std::string>{{0, "ok"},
                                                          {1, "the process that read it died of signal 9"},
                                                          {2, "reading it took longer than the limit of 1 seconds"},
                                                          {3, "refused"},
                                                          {4, "ok"}}));
}

TEST(ProcessPool, TasksThatADeadWorkerHadInHandAreDoneByAnother) {
  std::vector<int> results(2000);
  ProcessPoolJob job{.tasks = results.size(), .workers = 2};
  job.work = [](std::size_t task) {
    if (task % 100 == 7) raise(SIGKILL);
    return Bytes{static_cast<std::uint8_t>(task % 100)};
  };
  job.on_result = [&](std::size_t task, ByteView result) { results[task] += 1 + result[0]; };
  job.on_failure = [&](std::size_t task, const std::string& /*reason*/) { results[task] -= 1; };
  run_in_processes(job);
  for (int task = 0; task < std::ssize(results); ++task)
    ASSERT_EQ(results[task], task % 100 == 7 ? -1 : 1 + task % 100);
}

}  // namespace
}  // namespace inquest
