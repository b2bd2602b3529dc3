#include "diagnose/fault/fault.h"

#include <algorithm>

#include "arch/system_call.h"
#include "base/text.h"
#include "diagnose/fault/handled_signal.h"
#include "diagnose/stack_window.h"
#include "signature/function_name.h"
#include "unwind/signal_frame.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

struct LiveHandler {
  HandledSignal handled;
  /// The index of the interrupted frame in the thread's stack.
  std::size_t frame = 0;
  /// The signal frame's address.
  Address address = 0;
};

/// The index of abort()'s frame, or the number of frames if there is none.
std::size_t find_abort(ProcessImage& image, const RawStack& stack) {
  const auto is_abort = [&](const RawFrame& frame) {
    return public_name(code_label(image, Unwinder(image).place(frame))) == "abort";
  };
  return static_cast<std::size_t>(std::ranges::find_if(stack.frames, is_abort) - stack.frames.begin());
}

/// The outermost handler of a fatal signal that the thread is still inside.
std::optional<LiveHandler> find_live_handler(ProcessImage& image, const Thread& thread, const RawStack& stack,
                                             bool took_last_signal) {
  const std::size_t abort_frame = took_last_signal ? find_abort(image, stack) : 0;
  for (std::size_t i = stack.frames.size() - 1; i-- > 0;) {
    if (!stack.frames[i].is_signal_trampoline) continue;
    const auto frame = signal_frame_at_trampoline(image, stack.frames[i].registers);
    // The SIGABRT of a handler that aborts says nothing of the signal that it was handling.
    const bool re_raised = took_last_signal && abort_frame >= i;
    const auto handled = frame ? identify_fatal_signal(image, *frame, re_raised, thread.blocked_signals) : std::nullopt;
    if (handled) return LiveHandler{*handled, i + 1, frame->address};
  }
  return std::nullopt;
}

void adopt(const HandledSignal& handled, Fault& fault) {
  fault.signal = handled.signal;
  fault.by_instruction = handled.by_instruction;
}

/// A handler that ends in a tail call has left no frame of its own, so the frame there may be the C library's.
std::string handler_name(ProcessImage& image, const RuntimeFrames& runtime, const LiveHandler& live,
                         const RawStack& stack) {
  if (live.frame < 2) return {};
  const Frame handler = symbolize(image, {stack.frames[live.frame - 2]}).back();
  return runtime.matches(handler) ? "" : " (" + bare_label(handler) + ")";
}

void start_from_handler(ProcessImage& image, const RuntimeFrames& runtime, const LiveHandler& live,
                        const RawStack& stack, Fault& fault) {
  const Unwinder unwinder(image);
  adopt(live.handled, fault);
  fault.stack = {{stack.frames.begin() + static_cast<std::ptrdiff_t>(live.frame), stack.frames.end()},
                 stack.incomplete,
                 stack.memory_lost};
  RawFrame& first = fault.stack.frames.front();
  first.trust = Trust::context;
  // A signal frame lacks the registers that a handler does not change.
  for (const Register reg : image.architecture().per_thread_registers)
    first.registers.set(reg, stack.frames.front().registers.get(reg));
  fault.registers = first.registers;

  constexpr std::uint64_t max_signal_frame_size = 16 << 10;
  const bool same_stack = unwinder.sp(first) - live.address < max_signal_frame_size;
  fault.handler = same_stack ? Handler::same_stack : Handler::alternate_stack;
  const auto& last = image.process().signal;
  fault.evidence.push_back(fmt::format(
      "A signal handler{} ran{}, and the dump was taken{}; the original {} was read from the signal frame at {}.",
      handler_name(image, runtime, live, stack), same_stack ? "" : " on an alternate stack",
      last ? " on a later " + signal_name(last->number) : " inside it", signal_name(live.handled.signal.number),
      hex(live.address)));
}

/// A handler that raises the signal while it is blocked and then returns leaves the fault's registers in the notes,
/// with the siginfo of its own raise.
void recover_from_returned_handler(ProcessImage& image, Fault& fault) {
  const Registers& registers = fault.registers;
  const Architecture& architecture = image.architecture();
  if (!fault.signal) return;
  const bool faulting = architecture.was_faulting(image, registers, fault.signal->number);
  if (!faulting && (is_in_system_call(image, registers) == true ||
                    (!architecture.system_calls.number_is_saved_by_kernel && signal_sent_to_self(image, registers))))
    return;
  const Address sp = registers.or_zero(architecture.sp);
  for (const SignalFrame& frame : find_signal_frames(image, {stack_window(image, sp).start, sp})) {
    if (frame.registers.get(architecture.sp) != sp ||
        frame.registers.get(architecture.pc) != registers.get(architecture.pc))
      continue;
    if (const auto handled = identify_fatal_signal(image, frame, true, 0)) {
      adopt(*handled, fault);
      fault.handler = Handler::returned;
      fault.evidence.push_back(
          fmt::format("A signal handler raised the signal again and returned; the original was read from its stale "
                      "signal frame at {}.",
                      hex(frame.address)));
      return;
    }
  }
  if (faulting) {
    adopt({{.number = fault.signal->number}, true}, fault);
    fault.handler = Handler::returned;
    fault.evidence.emplace_back(
        "A signal handler raised the signal again and returned; its frame was not found, but the thread's state "
        "shows that this instruction faulted.");
  }
}

/// Kernels before 3.7, and qemu, write only the signal's number. The registers say where it came from.
void infer_origin(ProcessImage& image, Fault& fault) {
  if (!fault.signal || fault.signal->code || image.process().system != System::gnu_linux) return;
  const int number = fault.signal->number;
  const auto own = signal_sent_to_self(image, fault.registers);
  if (own && own->number == number) {
    fault.signal = own;
    fault.by_instruction = false;
    fault.evidence.emplace_back(
        "The dump does not say who sent the signal; the thread's registers hold its own call to kill.");
  } else if (!image.architecture().was_faulting(image, fault.registers, number) &&
             is_in_system_call(image, fault.registers) == true) {
    fault.by_instruction = false;
  }
}

}  // namespace

Fault find_original_fault(ProcessImage& image, const RuntimeFrames& runtime, const std::vector<RawStack>& stacks) {
  const Process& process = image.process();
  Fault fault{.signal = process.signal, .registers = process.threads.front().registers, .stack = stacks.front()};
  // A debugger that takes a dump of a live process reports its own stop.
  if (fault.signal && fault.signal->number == signals::stop) fault.signal.reset();
  fault.by_instruction = fault.signal && is_fault_signal(fault.signal->number) && !fault.signal->was_sent();
  infer_origin(image, fault);
  const bool self_sent = fault.signal && fault.signal->sender_pid == process.pid;
  // kill(getpid(), ...) may be delivered to any thread, not only the one whose handler called it.
  const bool any_thread = !fault.signal || (self_sent && fault.signal->code == signals::sent_by_kill) ||
                          (!fault.signal->code && !fault.by_instruction);

  for (std::size_t i = 0; i < stacks.size(); ++i) {
    const auto live = find_live_handler(image, process.threads[i], stacks[i], i == 0 && self_sent);
    if (!live) continue;
    ++fault.threads_in_handler;
    // Go's handler has each other thread print its stack, by SIGQUIT, and the last of those ends the process.
    const bool was_asked = self_sent && fault.handler != Handler::none && fault.signal &&
                           fault.signal->number == signals::quit && live->handled.signal.number != signals::quit;
    if (!was_asked && (fault.handler != Handler::none || (i > 0 && !any_thread))) continue;
    if (was_asked) fault.evidence.clear();
    fault.thread = i;
    start_from_handler(image, runtime, *live, stacks[i], fault);
  }
  if (fault.handler == Handler::none && self_sent) recover_from_returned_handler(image, fault);
  return fault;
}

}  // namespace inquest
