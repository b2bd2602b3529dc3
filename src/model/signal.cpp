#include "model/signal.h"

#include "base/text.h"

namespace inquest {
namespace {

/// The `position`th word of `names`, counted from 1.
std::string nth_name(std::string_view prefix, std::string_view names, int position) {
  const std::vector<std::string_view> words = split_words(names);
  if (position < 1 || static_cast<std::size_t>(position) > words.size()) return fmt::format("{}{}", prefix, position);
  return fmt::format("{}{}", prefix, words[position - 1]);
}

}  // namespace

std::string signal_name(int number) {
  return nth_name("SIG",
                  "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP "
                  "TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS",
                  number);
}

std::string signal_code_name(const SignalInfo& signal) {
  if (!signal.code) return {};
  const int code = *signal.code;
  if (code == signals::sent_by_kernel) return "SI_KERNEL";
  if (code <= 0 && code >= signals::sent_by_tkill) {
    return nth_name("SI_", "USER QUEUE TIMER MESGQ ASYNCIO SIGIO TKILL", 1 - code);
  }
  switch (signal.number) {
    case signals::segv:
      return nth_name("SEGV_", "MAPERR ACCERR BNDERR PKUERR ACCADI ADIDERR ADIPERR MTEAERR MTESERR CPERR", code);
    case signals::bus:
      return nth_name("BUS_", "ADRALN ADRERR OBJERR MCEERR_AR MCEERR_AO", code);
    case signals::arithmetic:
      return nth_name("FPE_", "INTDIV INTOVF FLTDIV FLTOVF FLTUND FLTRES FLTINV FLTSUB", code);
    case signals::illegal:
      return nth_name("ILL_", "ILLOPC ILLOPN ILLADR ILLTRP PRVOPC PRVREG COPROC BADSTK", code);
    case signals::trap:
      return nth_name("TRAP_", "BRKPT TRACE BRANCH HWBKPT", code);
    default:
      return std::to_string(code);
  }
}

bool is_fault_signal(int number) {
  return number == signals::segv || number == signals::bus || number == signals::illegal ||
         number == signals::arithmetic || number == signals::trap;
}

bool is_core_signal(int number) {
  constexpr int cpu_limit = 24, file_limit = 25, bad_system_call = 31;
  return is_fault_signal(number) || number == signals::abort || number == signals::quit || number == cpu_limit ||
         number == file_limit || number == bad_system_call;
}

SignalInfo parse_siginfo(ByteView bytes, unsigned pointer_size) {
  ByteReader reader(bytes, "the signal information");
  SignalInfo signal;
  signal.number = reader.read<std::int32_t>();
  const int code = reader.seek(8).read<std::int32_t>();
  signal.code = code;
  // siginfo_t (Linux's include/uapi/asm-generic/siginfo.h) has three ints, and then a union aligned for a pointer.
  reader.seek(pointer_size == 8 ? 16 : 12);
  if (code == signals::sent_by_kill || code == signals::sent_by_queue || code == signals::sent_by_tkill) {
    signal.sender_pid = reader.read<std::int32_t>();
    signal.sender_uid = reader.read<std::uint32_t>();
  } else if (code > 0 && code != signals::sent_by_kernel && is_fault_signal(signal.number)) {
    if (signal.number != signals::segv || code != signals::segv_wrong_tag_earlier)
      signal.address = reader.read_word(pointer_size);
  }
  return signal;
}

}  // namespace inquest
