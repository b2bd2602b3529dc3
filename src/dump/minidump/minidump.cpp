#include "dump/minidump/minidump.h"

#include "base/hash.h"
#include "dump/minidump/parts.h"

namespace inquest {
namespace {

using minidump::StreamType;

std::string case_id(MinidumpStreams& streams) {
  minidump::Header header = streams.header();
  std::string identity(as_text(writable_bytes(header)));
  for (const StreamType type : {StreamType::Exception, StreamType::ThreadList}) identity += as_text(streams.read(type));
  return hash_in_hex(identity, 24);
}

}  // namespace

bool looks_like_minidump(std::string_view start) {
  return start.starts_with("MDMP\x93\xa7");
}

Snapshot read_minidump(OpenInput input) {
  std::unique_ptr<ByteSource> source = random_access(std::move(input));
  MinidumpStreams streams(*source);
  Snapshot snapshot;
  Process& process = snapshot.process;
  process.is_from_minidump = true;
  read_system(streams, process);

  std::vector<CoreSegment> memory;
  const auto read_part = [&](const auto& read) {
    try {
      read();
    } catch (const Error& error) {
      process.warnings.push_back(fmt::format("part of the dump was left out: {}", error.what()));
    }
  };
  read_part([&] { read_process_details(streams, process); });
  read_part([&] { read_threads(streams, process, memory); });
  read_part([&] { read_exception(streams, process); });
  if (process.threads.empty()) fail("the minidump is damaged or truncated: it holds no thread's registers");
  read_part([&] { read_thread_names(streams, process); });
  read_part([&] { read_modules(streams, process); });
  read_part([&] { list_memory(streams, memory); });
  memory = without_overlaps(std::move(memory));
  read_part([&] { read_memory_map(streams, process); });
  if (process.mappings.empty()) infer_memory_map(memory, process);

  const std::optional<std::string> shortfall = streams.shortfall(memory);
  snapshot.is_truncated = shortfall.has_value();
  if (shortfall) process.warnings.push_back(*shortfall);
  snapshot.id = case_id(streams);
  snapshot.memory = core_memory(std::move(source), std::move(memory), process);
  return snapshot;
}

}  // namespace inquest
