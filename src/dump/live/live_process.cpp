#include "dump/live/live_process.h"

#include <unistd.h>

#include <algorithm>

#include "base/file.h"
#include "base/name_ranges.h"
#include "base/text.h"
#include "dump/core/core_notes.h"
#include "dump/live/proc.h"
#include "dump/live/standstill.h"
#include "dump/modules.h"

namespace inquest {
namespace {

/// Blocks overlap where a lock lies on a stack.
std::vector<MemoryBlock> join_blocks(std::vector<MemoryBlock> blocks) {
  std::sort(blocks.begin(), blocks.end(), [](const auto& a, const auto& b) { return a.start < b.start; });
  std::vector<MemoryBlock> joined;
  for (MemoryBlock& block : blocks) {
    if (joined.empty() || block.start > joined.back().end) {
      joined.push_back(std::move(block));
    } else if (MemoryBlock& last = joined.back(); block.end > last.end) {
      last.bytes.insert(last.bytes.end(), block.bytes.end() - static_cast<std::ptrdiff_t>(block.end - last.end),
                        block.bytes.end());
      last.end = block.end;
    }
  }
  return joined;
}

class LiveMemory final : public Memory {
 public:
  LiveMemory(Standstill& standstill, const std::vector<Mapping>& mappings, File live)
      : copied_(memory_from_blocks(join_blocks(std::move(standstill.memory)), mappings)),
        left_out_(merge_ranges(standstill.left_out)),
        live_(std::move(live)) {}

  ReadStatus read(Address address, ByteSpan out) override {
    const ReadStatus status = copied_->read(address, out);
    if (status != ReadStatus::not_kept || find_range(left_out_, address) != nullptr || address > INT64_MAX)
      return status;
    const ssize_t count = pread(live_.descriptor(), out.data(), out.size(), static_cast<off_t>(address));
    return count == std::ssize(out) ? ReadStatus::ok : status;
  }

 private:
  std::unique_ptr<Memory> copied_;
  std::vector<Range> left_out_;
  File live_;
};

}  // namespace

Snapshot snapshot_of_process(ThreadId pid) {
  if (pid == getpid()) fail("that is inquest itself");
  const Architecture* architecture = host_architecture();
  if (architecture == nullptr) fail("live processes cannot be read on this kind of CPU; take a core with gcore");
  const std::vector<ThreadId> threads = list_threads(pid);
  if (threads.empty()) fail("there is no such process");
  // Once the main thread has ended, only the others show the address space.
  const ThreadId reader = read_status(pid, pid).state == 'Z' ? threads.back() : pid;
  if (const std::string header = read_proc(reader, "auxv");
      header.size() > 8 && ByteReader(as_bytes(header), "auxv").read<std::uint64_t>() > UINT32_MAX) {
    fail("it is a 32-bit process; only x86-64 processes can be read");
  }
  Standstill standstill = take_standstill(pid, *architecture, read_mappings(reader));
  if (standstill.threads.empty()) fail("the process has ended");

  Snapshot snapshot;
  Process& process = snapshot.process;
  process.architecture = architecture;
  process.pid = pid;
  process.threads = std::move(standstill.threads);
  std::sort(process.threads.begin(), process.threads.end(),
            [](const Thread& a, const Thread& b) { return a.id < b.id; });
  for (Thread& thread : process.threads) {
    ThreadStatus status = read_status(pid, thread.id);
    thread.name = std::move(status.name);
    thread.inner_id = status.inner_id;
  }
  if (!standstill.unstopped.empty()) {
    std::vector<std::string> ids;
    ids.reserve(standstill.unstopped.size());
    for (const ThreadId id : standstill.unstopped) ids.push_back(std::to_string(id));
    process.warnings.push_back(fmt::format("{} in uninterruptible sleep ({}), and read without being stopped",
                                           counted(ids.size(), "thread is", "threads are"), as_ranges(ids)));
  }
  process.mappings = read_mappings(reader);
  process.auxiliary = read_auxiliary_vector(as_bytes(read_proc(reader, "auxv")), process.architecture->pointer_size);
  snapshot.memory =
      std::make_unique<LiveMemory>(standstill, process.mappings, File::open(fmt::format("/proc/{}/mem", reader)));
  find_modules(process, *snapshot.memory);
  return snapshot;
}

}  // namespace inquest
