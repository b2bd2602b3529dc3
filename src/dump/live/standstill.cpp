#include "dump/live/standstill.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <future>
#include <unordered_set>

#include "base/text.h"
#include "dump/live/proc.h"

namespace inquest {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A fiber's stack may lie in a heap, where nothing marks its end.
constexpr std::uint64_t max_copied_of_unknown_stack = 1 << 20;
/// Past this total, the outer parts of stacks are read later, from the running process.
constexpr std::uint64_t max_copied_of_large_stacks = 256 << 20;

[[noreturn]] void explain_refusal(ThreadId pid, ThreadId thread) {
  if (const ThreadId tracer = read_status(pid, thread).tracer)
    fail("process {} is already tracing it; detach that debugger first", tracer);
  fail(
      "the kernel does not permit tracing it. Run as root or with CAP_SYS_PTRACE (in a container: --cap-add "
      "SYS_PTRACE); as its own user, "
      "`sysctl kernel.yama.ptrace_scope=0` allows it");
}

class Tracer {
 public:
  Tracer(ThreadId pid, const Architecture& architecture, const std::vector<Mapping>& mappings)
      : pid_(pid), architecture_(architecture), mappings_(mappings), main_stack_(read_stat(pid, pid).start_of_stack) {}

  Standstill run() {
    // A thread may start another before it stops, so the list is read until it holds nothing new.
    constexpr int max_rounds = 20;
    for (int round = 0; round < max_rounds && stop_new_threads(); ++round) {
    }
    for (const auto& [id, signal] : stopped_) copy(id);
    for (const auto& [id, signal] : stopped_) ptrace(PTRACE_DETACH, id, nullptr, signal);
    for (const ThreadId id : result_.unstopped) copy_sleeper(id);
    return std::move(result_);
  }

 private:
  bool stop_new_threads() {
    std::vector<pid_t> waiting;
    for (const ThreadId thread : list_threads(pid_)) {
      if (!seen_.insert(thread).second) continue;
      const auto id = static_cast<pid_t>(thread);
      if (ptrace(PTRACE_SEIZE, id, nullptr, nullptr) == 0) {
        waiting.push_back(id);
      } else if (errno == EPERM && !contains("ZX?", std::string(1, read_status(pid_, id).state))) {
        explain_refusal(pid_, id);
      }
    }
    const bool any = !waiting.empty();
    for (const pid_t id : waiting) ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);
    for (const auto start = Clock::now(); !waiting.empty();) {
      const auto waited = Clock::now() - start;
      std::erase_if(waiting, [&](pid_t id) { return has_settled(id, waited); });
      if (!waiting.empty()) usleep(100);
    }
    return any;
  }

  bool has_settled(pid_t id, Clock::duration waited) {
    // WNOWAIT leaves a signal that was being delivered with the thread, so it is not lost if this process is killed.
    siginfo_t info{};
    if (waitid(P_PID, id, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0) return true;
    if (info.si_pid != 0) {
      const bool is_signal = info.si_status >> 8 == 0;
      if (info.si_code == CLD_TRAPPED) stopped_.emplace_back(id, is_signal ? info.si_status : 0);
      return true;
    }
    if (waited < 20ms || (waited < 2s && read_status(pid_, id).state != 'D')) return false;
    result_.unstopped.push_back(id);
    return true;
  }

  void copy_memory(ThreadId thread, Range range) {
    MemoryBlock block{range, Bytes(range.size())};
    const iovec local{block.bytes.data(), block.bytes.size()};
    const iovec remote{reinterpret_cast<void*>(range.start), range.size()};  // NOLINT(performance-no-int-to-ptr)
    const ssize_t count = process_vm_readv(static_cast<pid_t>(thread), &local, 1, &remote, 1, 0);
    if (count <= 0) return;
    block.bytes.resize(count);
    block.end = block.start + count;
    result_.memory.push_back(std::move(block));
  }

  void add_thread(ThreadId id, const Registers& registers) {
    result_.threads.push_back({.id = id, .inner_id = id, .registers = registers});
    const auto sp = registers.get(architecture_.sp);
    if (!sp) return;
    const Mapping* mapping = find_range(mappings_, *sp);
    Range stack{*sp, mapping != nullptr ? mapping->end : saturating_add(*sp, max_copied_of_unknown_stack)};
    // A thread's control block is the top of its stack, even where stacks share one mapping.
    const bool has_control_block = stack.contains(registers.or_zero(architecture_.thread_pointer));
    if (has_control_block) stack.end = registers.or_zero(architecture_.thread_pointer);
    if (stack.size() > max_copied_of_unknown_stack) {
      const bool has_known_end = has_control_block || stack.contains(main_stack_);
      const std::uint64_t more = std::min(stack.size() - max_copied_of_unknown_stack, has_known_end ? allowance_ : 0);
      allowance_ -= more;
      const Address end = stack.start + max_copied_of_unknown_stack + more;
      if (!has_known_end) result_.left_out.push_back({end, std::min(stack.end, end + 7 * max_copied_of_unknown_stack)});
      stack.end = end;
    }
    copy_memory(id, stack);
    const SystemCallConvention& calls = architecture_.system_calls;
    const Address futex = registers.or_zero(calls.arguments[0]);
    // A lock lies round its futex word, and the GIL's holder is recorded before its condition variable.
    if (registers.get(calls.number) == calls.futex && futexes_.insert(futex).second)
      copy_memory(id, {saturating_sub(futex, 96), saturating_add(futex, 32)});
  }

  void copy(pid_t id) {
    std::array<std::uint8_t, 512> buffer{};
    iovec filled{buffer.data(), buffer.size()};
    if (ptrace(PTRACE_GETREGSET, id, NT_PRSTATUS, &filled) != 0) return;
    const ByteView general = ByteView(buffer).first(filled.iov_len);
    Registers registers = architecture_.read_general_registers(general);
    // AArch64 keeps these outside the general registers.
    for (const std::uint32_t type : {NT_ARM_TLS, NT_ARM_PAC_MASK}) {
      std::array<std::uint8_t, 16> note{};
      iovec more{note.data(), note.size()};
      if (architecture_.elf_machine == EM_AARCH64 && ptrace(PTRACE_GETREGSET, id, type, &more) == 0)
        architecture_.read_register_note(type, note, general, registers);
    }
    add_thread(id, registers);
  }

  /// The kernel shows a sleeping thread's system call, stack pointer and program counter without stopping it.
  void copy_sleeper(ThreadId id) {
    const std::string text = read_proc(pid_, fmt::format("task/{}/syscall", id));
    const std::vector<std::string_view> words = split_words(text);
    Registers registers;
    if (words.size() >= 3) {
      registers.set(architecture_.sp, parse_hex(words[words.size() - 2]));
      registers.set(architecture_.pc, parse_hex(words.back()));
    }
    if (words.size() == 9) registers.set(architecture_.system_calls.arguments[0], parse_hex(words[1]));
    add_thread(id, registers);
  }

  ThreadId pid_;
  const Architecture& architecture_;
  const std::vector<Mapping>& mappings_;
  Address main_stack_;
  std::uint64_t allowance_ = max_copied_of_large_stacks;
  std::unordered_set<ThreadId> seen_;
  std::unordered_set<Address> futexes_;
  /// Each thread, with the pending signal to deliver when it is detached.
  std::vector<std::pair<pid_t, long>> stopped_;
  Standstill result_;
};

}  // namespace

Standstill take_standstill(ThreadId pid, const Architecture& architecture, const std::vector<Mapping>& mappings) {
  // Suspending inquest from the terminal must not leave the process stopped.
  sigset_t suspend;
  sigset_t before;
  sigemptyset(&suspend);
  sigaddset(&suspend, SIGTSTP);
  pthread_sigmask(SIG_BLOCK, &suspend, &before);
  // A thread that never stopped cannot be detached, but the kernel releases it when the tracing thread ends.
  auto tracing = std::async(std::launch::async, [&] { return Tracer(pid, architecture, mappings).run(); });
  tracing.wait();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return tracing.get();
}

}  // namespace inquest
