#include "arch/system_call.h"
#include "diagnose/rules.h"
#include "diagnose/site/stuck_threads.h"

namespace inquest {

std::optional<Diagnosis> rules::external_signal(const Crash& crash) {
  const auto& signal = crash.fault.signal;
  if (!signal || crash.fault.by_instruction || signal->sender_pid == crash.image.process().pid) return std::nullopt;
  const std::string name = signal_name(signal->number);
  Diagnosis diagnosis{.mechanism = mechanisms::external_signal};
  if (signal->sender_pid) {
    // The kernel gives 0 for a sender outside the receiver's pid namespace.
    const std::string sender =
        *signal->sender_pid == 0 ? "A process outside its container" : fmt::format("Process {}", *signal->sender_pid);
    diagnosis.summary = fmt::format("{} sent it {}; the program did not fault.", sender, name);
    diagnosis.evidence = {fmt::format(
        "The signal's code is {}; its sender is pid {}, uid {}, and this process is pid {}.", signal_code_name(*signal),
        *signal->sender_pid, signal->sender_uid.value_or(-1), crash.image.process().pid)};
  } else if (signal->code) {
    diagnosis.summary = fmt::format("The kernel sent it {}; the program did not fault.", name);
    diagnosis.evidence = {fmt::format(
        "The signal's code is {}, as for a resource limit, a timer, a system-call filter or the terminal's quit key.",
        signal_code_name(*signal))};
  } else if (crash.fault.handler != Handler::none) {
    diagnosis.confidence = Confidence::medium;
    diagnosis.summary = fmt::format("{} came from outside the thread; the program did not fault.", name);
    diagnosis.evidence = {
        "The signal frame shows neither a fault nor a raise. The sender is unknown, because the handler did not ask "
        "for SA_SIGINFO."};
  } else if (is_in_system_call(crash.image, crash.fault.registers) == true) {
    diagnosis.confidence = Confidence::medium;
    diagnosis.summary = fmt::format("{} came from outside the thread; the program did not fault.", name);
    diagnosis.evidence = {"The thread was in a system call that sends no signal. The dump does not record the sender."};
  } else {
    return std::nullopt;
  }
  // A signal that is sent to a whole process goes to whichever thread can take it.
  if (signal->code != signals::sent_by_tkill) blame_stuck_threads(crash, diagnosis);
  return diagnosis;
}

}  // namespace inquest
