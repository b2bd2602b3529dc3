#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "base/time.h"
#include "base/unicode.h"
#include "input/csv.h"
#include "process/worker_pool.h"

namespace inquest {
namespace {

TEST(Time, ReadsCommonSpellings) {
  for (const char* written :
       {"2026-03-21T15:04:00Z", "2026-03-21 15:04", "2026-03-21T16:04:00.25+01:00", "21.03.2026 15:04:00",
        "3/21/2026 3:04 PM", "Sat, 21 Mar 2026 15:04:00 GMT", "20260321T150400Z", "1774105440", "1774105440000"}) {
    EXPECT_EQ(format_time(parse_time(written)), "2026-03-21T15:04:00Z") << written;
  }
}

TEST(Time, RefusesWhatIsAmbiguousOrImpossible) {
  for (const char* written : {"01/02/2026", "2026-02-30", "2026-03-01 25:00", "soon", "", "46102.6", "10/03/26"}) {
    EXPECT_THROW(parse_time(written), Error) << written;
  }
}

TEST(Csv, FindsTheHeaderUnderATitleAndKeepsQuotedSeparators) {
  const CsvTable table = parse_csv(
      "\xef\xbb\xbf"
      "Crashes, week 9\r\rHost;File\r\"a;\"\"b\";x\r;\r",
      "file");
  EXPECT_EQ(table.columns, (std::vector<std::string>{"host", "file"}));
  ASSERT_EQ(table.rows.size(), 1U);
  EXPECT_EQ(table.rows[0].cells, (std::vector<std::string>{"a;\"b", "x"}));
  EXPECT_EQ(table.rows[0].line, 4U);
}

TEST(Unicode, PrintableDisarmsControlCodes) {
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
