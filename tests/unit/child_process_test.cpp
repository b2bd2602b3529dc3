#include "process/child_process.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <numeric>

#include "app/cases/unpack_inputs.h"
#include "codec/worker_message.h"

namespace inquest {
namespace {

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(ChildProcess, HalfAMessageDoesNotBlockTheParent) {
  ChildProcess child({.timeout_seconds = 1}, [](const Channel& parent) {
    File(dup(parent.descriptor())).write(as_bytes("half"));
    pause();
  });
  EXPECT_EQ(error_of([&] { child.receive(); }), "reading it took longer than the limit of 1 seconds");
}

TEST(ChildProcess, AMessagePastTheSizeLimitIsRefused) {
  ChildProcess child({.max_message_size = 1 << 20}, [](const Channel& parent) {
    parent.send(MessageKind::partial_result, Bytes(1 << 20, 7));
    parent.send(MessageKind::result, Bytes((1 << 20) + 1));
  });
  EXPECT_EQ(child.receive().payload, Bytes(1 << 20, 7));
  EXPECT_THROW(child.receive(), Error);
}

TEST(ChildProcess, AnExceptionKeepsItsType) {
  ChildProcess child({}, [](const Channel& parent) {
    parent.send_outcome([]() -> Bytes { throw WrongKind("kind"); });
    parent.send_outcome([]() -> Bytes { throw SetupError("setup"); });
  });
  EXPECT_THROW(result_or_throw(child.receive()), WrongKind);
  EXPECT_THROW(result_or_throw(child.receive()), SetupError);
  EXPECT_EQ(error_of([&] { child.receive(); }).rfind("the process that read it died", 0), 0U);
}

std::string tar_header(const std::string& name, std::size_t size) {
  std::string header(512, '\0');
  const auto put = [&](std::size_t offset, const std::string& text) { text.copy(&header[offset], text.size()); };
  put(0, name);
  put(124, fmt::format("{:011o}", size));
  put(148, "        0");
  put(257, "ustar");
  put(263, "00");
  put(148, fmt::format("{:06o}", std::accumulate(header.begin(), header.end(), 0)));
  return header;
}

TEST(UnpackInputs, ATarThatStallsFailsAndKeepsItsEarlierMembers) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const File reading(ends[0]), writing(ends[1]);
  ASSERT_GT(fcntl(writing.descriptor(), F_SETPIPE_SZ, 256 << 10), 0);
  const std::string first(512, 'a');
  writing.write(as_bytes(tar_header("first", 512) + first + tar_header("second", 1 << 20) + std::string(1 << 17, 'b')));

  const std::string path = fmt::format("/proc/self/fd/{}", reading.descriptor());
  const UnpackedInputs inputs = unpack_inputs({path}, 1, 3);
  ASSERT_EQ(inputs.files.size(), 1U);
  EXPECT_EQ(inputs.files[0].open().stream->start(), first);
  ASSERT_EQ(inputs.failed.size(), 1U);
  EXPECT_EQ(inputs.failed[0].path, path);
  EXPECT_EQ(inputs.failed[0].error, "reading it took longer than the limit of 3 seconds");
}

TEST(WorkerMessage, ValuesSurviveAndEveryTruncationIsRefused) {
  const std::vector<Circumstances> sent = {
      {.path = std::string("a\0b", 3), .labels = {{"k", ""}, {"", "v"}}, .time = -5, .time_source = TimeSource::file},
      {}};
  Bytes message = encode_message(sent);
  EXPECT_EQ(decode_message<std::vector<Circumstances>>(message), sent);
  for (std::size_t size = 0; size < message.size(); ++size)
    EXPECT_THROW(decode_message<std::vector<Circumstances>>(ByteView(message).first(size)), Error);
  message.push_back(0);
  EXPECT_THROW(decode_message<std::vector<Circumstances>>(message), Error);
}

TEST(WorkerMessage, FalseCountsAndValuesAreRefused) {
  const Bytes huge = encode_message(UINT64_MAX);
  EXPECT_THROW(decode_message<std::vector<std::string>>(huge), Error);
  EXPECT_THROW(decode_message<std::string>(huge), Error);
  EXPECT_THROW(decode_message<Labels>(huge), Error);
  EXPECT_THROW(decode_message<TimeSource>(huge), Error);
  EXPECT_THROW(decode_message<bool>(encode_message(2)), Error);
}

}  // namespace
}  // namespace inquest
