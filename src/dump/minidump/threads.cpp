#include "base/text.h"
#include "dump/minidump/parts.h"

namespace inquest {
namespace {

constexpr auto thread_names_stream = static_cast<minidump::StreamType>(24);

struct ThreadName {
  llvm::support::ulittle32_t id;
  llvm::support::ulittle64_t name_offset;
};

void read_run(ByteReader& reader, unsigned size, std::initializer_list<Register> order, Registers& registers) {
  for (const Register reg : order) registers.set(reg, reader.read_word(size));
}

}  // namespace

Registers read_context(ByteView context, const Architecture& architecture) {
  ByteReader reader(context, "a thread's context");
  Registers registers;
  if (architecture.cpu == Cpu::x86_64) {
    using namespace x86_64;
    registers.set(eflags, reader.seek(0x44).read_word(4));
    read_run(reader.seek(0x78), 8, {rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15, rip},
             registers);
  } else if (architecture.cpu == Cpu::x86_32) {
    using namespace x86_32;
    read_run(reader.seek(0x9c), 4, {edi, esi, ebx, edx, ecx, eax, ebp, eip, no_register, eflags, esp}, registers);
  } else {
    // Breakpad's older layout has the top bit of its flags set, and the status register after the others.
    const bool is_older = reader.read_word(4) >> 31 != 0;
    registers.set(aarch64::pstate, reader.seek(is_older ? 0x110 : 4).read_word(4));
    reader.seek(8);
    for (Register reg = aarch64::x0; reg <= aarch64::pc; ++reg) registers.set(reg, reader.read_word(8));
  }
  return registers;
}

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
        thread.registers = read_context(context, architecture);
        if (process.system == System::windows && architecture.is_x86()) {
          thread.registers.set(architecture.find_register(architecture.pointer_size == 8 ? "gs_base" : "fs_base"),
                               entry.EnvironmentBlock);
        }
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
