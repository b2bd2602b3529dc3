// The Windows and macOS exceptions that name their own mechanism. The rest are read as the nearest signal.

#include "base/text.h"
#include "diagnose/rules.h"
#include "model/exception_codes.h"

namespace inquest {
namespace {

struct Verdict {
  std::string_view mechanism;
  /// Completes a sentence that starts with the function's name.
  std::string_view what_it_did;
};

/// Every __fastfail raises STATUS_STACK_BUFFER_OVERRUN. The real reason is one of winnt.h's FAST_FAIL_* codes.
Verdict fast_fail_verdict(std::uint64_t reason) {
  constexpr std::uint64_t legacy_cookie = 0, stack_cookie = 2, invalid_argument = 5, guarded_call = 10,
                          shadow_stack = 57;
  switch (reason) {
    case legacy_cookie:
    case stack_cookie:
      return {mechanisms::stack_smash, "found its stack cookie overwritten"};
    case invalid_argument:
      return {mechanisms::assertion, "gave the C runtime an invalid argument"};
    case guarded_call:
      return {mechanisms::wild_call, "called a target that Control Flow Guard refused"};
    case shadow_stack:
      return {mechanisms::return_address_overwritten, "was returning to another address than the shadow stack holds"};
    default:
      return {mechanisms::abort, "aborted the process"};
  }
}

std::optional<Verdict> windows_verdict(const SystemException& exception) {
  switch (exception.code) {
    case windows_codes::fast_fail:
      return fast_fail_verdict(exception.parameters.empty() ? UINT64_MAX : exception.parameters[0]);
    case windows_codes::heap_corruption:
      return Verdict{mechanisms::heap_corruption, "called the allocator, which found its heap damaged or misused"};
    case windows_codes::cxx_exception:
      return Verdict{mechanisms::uncaught_exception, "threw an exception that nothing caught"};
    case windows_codes::assertion_failure:
      return Verdict{mechanisms::assertion, "failed an assertion"};
    case windows_codes::no_memory:
    case windows_codes::chromium_out_of_memory:
      return Verdict{mechanisms::out_of_memory, "could not allocate memory"};
    case crashpad_codes::windows_simulated:
      return Verdict{mechanisms::unknown, "asked Crashpad for a dump; the process had not crashed"};
    case windows_codes::fatal_app_exit:
      return Verdict{mechanisms::abort, "aborted the process"};
    default:
      if (exception.message.empty()) return std::nullopt;
      return Verdict{mechanisms::assertion, "failed one of the C runtime's checks"};
  }
}

}  // namespace

std::optional<Diagnosis> rules::reported_exception(const Crash& crash) {
  const Process& process = crash.image.process();
  if (!process.exception) return std::nullopt;
  const SystemException& exception = *process.exception;
  std::optional<Verdict> verdict;
  if (process.system == System::windows) verdict = windows_verdict(exception);
  if (process.system == System::macos && exception.detail == "SIGABRT")
    verdict = {mechanisms::abort, "aborted the process"};
  if (process.system == System::macos && exception.code == crashpad_codes::uncaught_objective_c)
    verdict = {mechanisms::uncaught_exception, "threw an Objective-C exception that nothing caught"};
  if (process.system == System::macos && exception.code == crashpad_codes::mach_simulated)
    verdict = {mechanisms::unknown, "asked Crashpad for a dump; the process had not crashed"};
  if (!verdict) return std::nullopt;

  Diagnosis diagnosis{.mechanism = verdict->mechanism,
                      .summary = fmt::format("{} {}.", crash.own_function(), verdict->what_it_did),
                      .evidence = {fmt::format("The system reports {} ({}).", exception.name,
                                               exception.detail.empty() ? hex(exception.code) : exception.detail)},
                      .message = exception.message};
  if (exception.code == windows_codes::fast_fail && !exception.parameters.empty())
    diagnosis.evidence.push_back(fmt::format("The reason given to __fastfail is {}.", exception.parameters[0]));
  if (verdict->mechanism == mechanisms::uncaught_exception) diagnosis.message = crash.runtimes.cxx->describe(exception);
  return diagnosis;
}

}  // namespace inquest
