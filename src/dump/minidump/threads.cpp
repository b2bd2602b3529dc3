#include "base/text.h"
#include "dump/minidump/parts.h"

namespace inquest {
namespace {

constexpr auto thread_names_stream = static_cast<minidump::StreamType>(24);

struct ThreadName {
  llvm::support::ulittle32_t id;
  llvm::support::ulittle64_t name_offset;
};

}  // namespace

void read_threads(MinidumpStreams& streams, Process& process, std::vector<CoreSegment>& stacks) {
  const Architecture& architecture = *process.architecture;
  std::size_t without_registers = 0;
  streams.for_each<minidump::Thread>(
      minidump::StreamType::ThreadList, "the list of threads", [&](const minidump::Thread& entry) {
        Thread& thread = process.threads.emplace_back(Thread{.id = entry.ThreadId, .inner_id = entry.ThreadId});
        const Address start = entry.Stack.StartOfMemoryRange;
        const std::uint64_t size = entry.Stack.Memory.DataSize;
        // A full dump keeps the stacks with all other memory, and leaves this offset at 0.
        if (entry.Stack.Memory.RVA != 0)
          stacks.push_back({{start, saturating_add(start, size)}, entry.Stack.Memory.RVA, size});
        const Bytes context = streams.read(entry.Context);
        if (context.empty() || context.size() < entry.Context.DataSize) {
          ++without_registers;
          return;
        }
        thread.registers = architecture.read_minidump_context(context);
        if (process.system == System::windows)
          thread.registers.set(architecture.windows.environment_block, entry.EnvironmentBlock);
      });
  if (without_registers > 0)
    process.warnings.push_back(fmt::format("the dump has no registers for {}", counted(without_registers, "thread")));
}

void read_thread_names(MinidumpStreams& streams, Process& process) {
  std::map<ThreadId, std::string> names;
  streams.for_each<ThreadName>(thread_names_stream, "the list of thread names", [&](const ThreadName& entry) {
    names[entry.id] = streams.read_string(entry.name_offset);
  });
  for (Thread& thread : process.threads) thread.name = names[thread.id];
}

}  // namespace inquest
