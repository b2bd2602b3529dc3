#include "dump/live/live_process.h"

#include <unistd.h>

#include <algorithm>

#include <unordered_map>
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
    return read_live(address, out) ? ReadStatus::ok : status;
  }

 private:
  static constexpr std::size_t page_size = 4096, max_pages = 16384;

  bool read_whole(Address address, ByteSpan out) const {
    return pread(live_.descriptor(), out.data(), out.size(), static_cast<off_t>(address)) == std::ssize(out);
  }

  /// An interpreter's frames take thousands of small reads from a few pages.
  bool read_live(Address address, ByteSpan out) {
    const std::size_t offset = address % page_size;
    if (offset + out.size() > page_size) return read_whole(address, out);
    if (pages_.size() == max_pages) pages_.clear();
    const auto [page, is_new] = pages_.try_emplace(address - offset, page_size);
    if (is_new && !read_whole(page->first, page->second)) page->second = {};
    if (page->second.empty()) return false;
    std::copy_n(page->second.begin() + static_cast<std::ptrdiff_t>(offset), out.size(), out.begin());
    return true;
  }

  std::unordered_map<Address, Bytes> pages_;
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
    fail("it is a 32-bit process; only 64-bit processes can be read");
  }
  const bool is_stopped = read_status(pid, reader).state == 'T';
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
    thread.state = std::ranges::count(standstill.unstopped, thread.id) > 0 ? 'D' : is_stopped ? 'T' : 'R';
  }
  if (!standstill.unstopped.empty()) {
    std::vector<std::string> ids;
    ids.reserve(standstill.unstopped.size());
    for (const ThreadId id : standstill.unstopped) ids.push_back(std::to_string(id));
    process.warnings.push_back(fmt::format("{} in uninterruptible sleep ({}), and read without being stopped",
                                           counted(ids.size(), "thread is", "threads are"), as_ranges(ids)));
  }
  const std::string maps = read_proc(reader, "maps");
  process.mappings = parse_mappings(maps);
  process.auxiliary = read_auxiliary_vector(as_bytes(read_proc(reader, "auxv")), process.architecture->pointer_size);
  snapshot.memory =
      std::make_unique<LiveMemory>(standstill, process.mappings, File::open(fmt::format("/proc/{}/mem", reader)));
  find_modules(process, *snapshot.memory);
  const bool has_our_files = !has_own_root(reader);
  for (Module& module : process.modules)
    module.is_file_unchanged = has_our_files && module.build_id.empty() && !contains(maps, module.path + " (deleted)");
  return snapshot;
}

}  // namespace inquest
