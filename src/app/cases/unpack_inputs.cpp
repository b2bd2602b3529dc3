#include "app/cases/unpack_inputs.h"

#include <algorithm>

#include "codec/worker_message.h"
#include "process/worker_pool.h"

namespace inquest {

static auto message_fields(WrapperFacts& v) {
  return std::tie(v.labels, v.time, v.file_time, v.time_is_local, v.damage);
}
static auto message_fields(FrameIndex& v) {
  return std::tie(v.offsets, v.content_size);
}
static auto message_fields(MemberLocation& v) {
  return std::tie(v.copy, v.range);
}
static auto message_fields(UnpackedMember& v) {
  return std::tie(v.path, v.facts, v.location, v.error, v.skipped);
}
static auto message_fields(UnpackOutcome& v) {
  return std::tie(v.is_tar, v.skipped);
}

namespace {

/// Records the inputs that are not tars, and returns the other tasks. Most compressed inputs are single dumps, so they
/// are checked in groups, which costs no message for each file. If a group fails, all of its tasks are returned, and
/// running them one by one then finds the input that is at fault.
std::vector<std::size_t> find_tars(Unpacker& unpacker, unsigned workers) {
  constexpr std::size_t group_size = 128;
  constexpr int seconds_per_group = 60;
  const std::size_t count = unpacker.task_count();
  std::vector<bool> is_ruled_out(count);
  ProcessPoolJob job{
      .tasks = (count + group_size - 1) / group_size, .workers = workers, .seconds_per_task = seconds_per_group};
  job.work = [&](std::size_t group) {
    std::vector<std::size_t> ruled_out;
    for (std::size_t task = group * group_size; task < std::min(count, (group + 1) * group_size); ++task) {
      if (!unpacker.holds_tar(task)) ruled_out.push_back(task);
    }
    return encode_message(ruled_out);
  };
  job.on_result = [&](std::size_t /*group*/, ByteView result) {
    for (const std::size_t task : decode_message<std::vector<std::size_t>>(result)) is_ruled_out.at(task) = true;
  };
  job.on_failure = [](std::size_t /*group*/, const std::string& /*reason*/) {};
  run_in_processes(job);

  std::vector<std::size_t> remaining;
  for (std::size_t task = 0; task < count; ++task) {
    if (is_ruled_out[task]) {
      unpacker.add_outcome(task, {});
    } else {
      remaining.push_back(task);
    }
  }
  return remaining;
}

}  // namespace

UnpackedInputs unpack_inputs(const std::vector<std::string>& paths, unsigned workers, int seconds_per_member) {
  Unpacker unpacker(paths);
  const std::vector<std::size_t> tars = find_tars(unpacker, workers);
  if (!tars.empty()) unpacker.create_temporary_file();
  ProcessPoolJob job{.tasks = tars.size(), .workers = 1, .seconds_per_task = seconds_per_member};
  job.work_in_parts = [&](std::size_t index, const SendPartialResult& send) {
    const auto report = [&](const UnpackedMember& member) { send(encode_message(member)); };
    return encode_message(unpacker.run_task(tars[index], report));
  };
  job.on_partial_result = [&](std::size_t index, ByteView part) {
    unpacker.add_member(tars[index], decode_message<UnpackedMember>(part));
  };
  job.on_result = [&](std::size_t index, ByteView result) {
    unpacker.add_outcome(tars[index], decode_message<UnpackOutcome>(result));
  };
  job.on_failure = [&](std::size_t index, const std::string& reason) { unpacker.add_failure(tars[index], reason); };
  run_in_processes(job);
  return unpacker.take_result();
}

}  // namespace inquest
