#include "app/cases/unpack_inputs.h"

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

UnpackedInputs unpack_inputs(const std::vector<std::string>& paths, int seconds_per_member) {
  Unpacker unpacker(paths);
  if (unpacker.task_count() > 0) unpacker.create_temporary_file();
  // There is one worker, because all tasks append to the same temporary file.
  ProcessPoolJob job{.tasks = unpacker.task_count(), .workers = 1, .seconds_per_task = seconds_per_member};
  job.work_in_parts = [&](std::size_t task, const SendPartialResult& send) {
    return encode_message(unpacker.run_task(task, [&](const UnpackedMember& member) { send(encode_message(member)); }));
  };
  job.on_partial_result = [&](std::size_t task, ByteView part) {
    unpacker.add_member(task, decode_message<UnpackedMember>(part));
  };
  job.on_result = [&](std::size_t task, ByteView result) {
    unpacker.add_outcome(task, decode_message<UnpackOutcome>(result));
  };
  job.on_failure = [&](std::size_t task, const std::string& reason) { unpacker.add_failure(task, reason); };
  run_in_processes(job);
  return unpacker.take_result();
}

}  // namespace inquest
