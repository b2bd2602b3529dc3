#include <algorithm>
#include <array>

#include "base/text.h"
#include "dump/minidump/parts.h"
#include "model/exception_codes.h"

namespace inquest {
namespace {

struct Record {
  std::uint32_t code = 0;
  std::uint32_t flags = 0;
  Address address = 0;
  std::vector<std::uint64_t> parameters;
};

void read_linux_signal(const Record& record, Process& process) {
  constexpr std::uint32_t highest_signal = 64;
  // Any other code marks a dump that the program requested without crashing.
  if (record.code == 0 || record.code > highest_signal) return;
  SignalInfo& signal = process.signal.emplace(SignalInfo{.number = static_cast<int>(record.code)});
  const auto code = static_cast<std::int32_t>(record.flags);
  // Older versions of Breakpad leave the code at 0, which is also the code of kill(). Crashpad then adds the sender.
  if (code != 0 || !is_fault_signal(signal.number) || !record.parameters.empty()) signal.code = code;
  if (signal.was_sent()) {
    // Breakpad copies the place in siginfo where a fault's address would be, which holds the sender.
    const auto sender = static_cast<std::int32_t>(record.parameters.empty() ? record.address : record.parameters[0]);
    if (sender > 0) signal.sender_pid = sender;
  } else if (is_fault_signal(signal.number) && code != signals::sent_by_kernel && (code != 0 || record.address != 0)) {
    signal.address = record.address;
  }
}

void read_windows_exception(const Record& record, Process& process) {
  using namespace windows_codes;
  SystemException& exception = process.exception.emplace(SystemException{
      .name = windows_exception_name(record.code), .code = record.code, .parameters = record.parameters});
  const auto as_signal = [&](int number, std::optional<int> code = std::nullopt) { process.signal = {number, code}; };
  switch (record.code) {
    case access_violation:
      as_signal(signals::segv);
      if (record.parameters.size() < 2) break;
      // For a non-canonical address the CPU gives no fault address, and Windows reports a read of -1.
      if (process.architecture->canonical_bits != 0 && record.parameters[1] == UINT64_MAX) break;
      exception.detail = record.parameters[0] == 0 ? "READ" : record.parameters[0] == 1 ? "WRITE" : "EXEC";
      process.signal->address = process.architecture->untagged(record.parameters[1]);
      break;
    case stack_overflow:
      as_signal(signals::segv);
      if (record.parameters.size() >= 2) process.signal->address = process.architecture->untagged(record.parameters[1]);
      break;
    case misalignment:
      as_signal(signals::bus, signals::bus_misaligned);
      break;
    case illegal_instruction:
    case privileged_instruction:
      as_signal(signals::illegal);
      break;
    case breakpoint:
      as_signal(signals::trap);
      break;
    case integer_divide_by_zero:
    case integer_overflow:
      as_signal(signals::arithmetic, signals::integer_divide);
      break;
    case float_divide_by_zero:
      as_signal(signals::arithmetic, signals::float_divide);
      break;
    default:
      break;
  }
}

void read_mach_exception(const Record& record, Process& process) {
  using namespace mach_codes;
  SystemException& exception = process.exception.emplace(
      SystemException{.name = mach_exception_name(record.code), .code = record.code, .parameters = record.parameters});
  const auto as_signal = [&](int number, std::optional<int> code = std::nullopt) { process.signal = {number, code}; };
  // KERN_INVALID_ADDRESS, KERN_PROTECTION_FAILURE, EXC_I386_GPFLT and EXC_I386_DIV.
  constexpr std::uint32_t invalid_address = 1, protection_failure = 2, general_protection = 13, integer_division = 1;
  constexpr std::uint32_t breakpad_abort = 0x10002, soft_signal = 0x10003;
  // Crashpad keeps the kernel's own codes, of which the second holds the signal that ended the process.
  const bool crashed_on_abort = record.parameters.size() >= 2 && record.parameters[0] == crash &&
                                (record.parameters[1] >> 24 & 0xff) == signals::abort;
  const bool reported_abort =
      record.code == software &&
      (record.flags == breakpad_abort || (record.flags == soft_signal && record.address == signals::abort));
  if (crashed_on_abort || reported_abort) {
    exception = {.name = mach_exception_name(crashed_on_abort ? crash : software), .detail = "SIGABRT", .code = crash};
  } else if (record.code == bad_access) {
    as_signal(signals::segv);
    if (record.flags != general_protection) process.signal->address = record.address;
    exception.detail = record.flags == invalid_address      ? "KERN_INVALID_ADDRESS"
                       : record.flags == protection_failure ? "KERN_PROTECTION_FAILURE"
                       : record.flags == general_protection ? "EXC_I386_GPFLT"
                                                            : hex(record.flags);
  } else if (record.code == bad_instruction) {
    as_signal(signals::illegal);
  } else if (record.code == arithmetic && record.flags == integer_division &&
             process.architecture->traps_division_by_zero) {
    as_signal(signals::arithmetic, signals::integer_divide);
  } else if (record.code == breakpoint) {
    as_signal(signals::trap);
  }
}

/// Breakpad's record of a failed check in the C runtime.
std::string read_assertion(MinidumpStreams& streams) {
  const Bytes bytes = streams.read(minidump::StreamType::AssertionInfo);
  if (bytes.empty()) return {};
  ByteReader reader(bytes, "the assertion");
  std::array<std::string, 3> texts;
  for (std::string& text : texts) text = from_wide_text(reader.take(256));
  const auto& [expression, function, file] = texts;
  const std::uint64_t line = reader.read_word(4);
  return expression.empty() ? "" : fmt::format("{}:{}: {}: {}", file, line, function, expression);
}

}  // namespace

void read_exception(MinidumpStreams& streams, Process& process) {
  if (!streams.has(minidump::StreamType::Exception)) return;
  // If what follows throws, the dump must not be mistaken for a dump of a live process.
  process.exception.emplace();
  const Bytes bytes = streams.read(minidump::StreamType::Exception);
  const auto stream = ByteReader(bytes, "the exception").read<minidump::ExceptionStream>();
  const minidump::Exception& raw = stream.ExceptionRecord;
  const Record record{
      raw.ExceptionCode,
      raw.ExceptionFlags,
      raw.ExceptionAddress,
      {raw.ExceptionInformation,
       raw.ExceptionInformation + std::min<std::size_t>(raw.NumberParameters, minidump::Exception::MaxParameters)}};

  // The thread's own entry shows it inside the code that wrote the dump, which must not be taken for the fault.
  const Bytes context = streams.read(stream.ThreadContext);
  const Registers at_fault = process.architecture->read_minidump_context(context);
  std::vector<Thread>& threads = process.threads;
  auto thread = std::ranges::find(threads, ThreadId{stream.ThreadId}, &Thread::id);
  if (thread == threads.end()) thread = threads.insert(thread, {.id = stream.ThreadId, .inner_id = stream.ThreadId});
  for (Register reg = 0; reg < max_registers; ++reg) {
    if (at_fault.has(reg)) thread->registers.set(reg, at_fault.get(reg));
  }
  std::rotate(threads.begin(), thread, thread + 1);

  process.exception.reset();
  if (process.system == System::gnu_linux) read_linux_signal(record, process);
  if (process.system == System::windows) read_windows_exception(record, process);
  if (process.system == System::macos) read_mach_exception(record, process);
  if (process.exception) process.exception->message = read_assertion(streams);
}

}  // namespace inquest
