#include "model/exception_codes.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace inquest {

std::string windows_exception_name(std::uint32_t code) {
  using namespace windows_codes;
  static constexpr auto names = std::to_array<std::pair<std::uint32_t, std::string_view>>({
      {fatal_app_exit, "STATUS_FATAL_APP_EXIT"},
      {0x80000001, "EXCEPTION_GUARD_PAGE"},
      {misalignment, "EXCEPTION_DATATYPE_MISALIGNMENT"},
      {breakpoint, "EXCEPTION_BREAKPOINT"},
      {0x80000004, "EXCEPTION_SINGLE_STEP"},
      {access_violation, "EXCEPTION_ACCESS_VIOLATION"},
      {in_page_error, "EXCEPTION_IN_PAGE_ERROR"},
      {0xc0000008, "EXCEPTION_INVALID_HANDLE"},
      {invalid_parameter, "STATUS_INVALID_PARAMETER"},
      {no_memory, "STATUS_NO_MEMORY"},
      {illegal_instruction, "EXCEPTION_ILLEGAL_INSTRUCTION"},
      {0xc0000025, "EXCEPTION_NONCONTINUABLE_EXCEPTION"},
      {0xc000008c, "EXCEPTION_ARRAY_BOUNDS_EXCEEDED"},
      {float_divide_by_zero, "EXCEPTION_FLT_DIVIDE_BY_ZERO"},
      {0xc0000090, "EXCEPTION_FLT_INVALID_OPERATION"},
      {0xc0000091, "EXCEPTION_FLT_OVERFLOW"},
      {integer_divide_by_zero, "EXCEPTION_INT_DIVIDE_BY_ZERO"},
      {integer_overflow, "EXCEPTION_INT_OVERFLOW"},
      {privileged_instruction, "EXCEPTION_PRIV_INSTRUCTION"},
      {stack_overflow, "EXCEPTION_STACK_OVERFLOW"},
      {0xc0000194, "EXCEPTION_POSSIBLE_DEADLOCK"},
      {heap_corruption, "STATUS_HEAP_CORRUPTION"},
      {fast_fail, "STATUS_STACK_BUFFER_OVERRUN"},
      {0xc0000417, "STATUS_INVALID_CRUNTIME_PARAMETER"},
      {assertion_failure, "STATUS_ASSERTION_FAILURE"},
      {0xc0000602, "STATUS_FAIL_FAST_EXCEPTION"},
      {cxx_exception, "UNHANDLED_CPP_EXCEPTION"},
      {crashpad_codes::windows_simulated, "CRASHPAD_SIMULATED_EXCEPTION"},
      {chromium_out_of_memory, "CHROMIUM_OUT_OF_MEMORY"},
  });
  const auto* found = std::ranges::find_if(names, [&](const auto& entry) { return entry.first == code; });
  return found != names.end() ? std::string(found->second) : hex(code);
}

std::string mach_exception_name(std::uint32_t code) {
  if (code == crashpad_codes::mach_simulated) return "CRASHPAD_SIMULATED_EXCEPTION";
  if (code == crashpad_codes::uncaught_objective_c) return "UNCAUGHT_NS_EXCEPTION";
  const std::vector<std::string_view> names = split_words(
      "BAD_ACCESS BAD_INSTRUCTION ARITHMETIC EMULATION SOFTWARE BREAKPOINT SYSCALL MACH_SYSCALL RPC_ALERT CRASH "
      "RESOURCE GUARD CORPSE_NOTIFY");
  return code >= 1 && code <= names.size() ? fmt::format("EXC_{}", names[code - 1]) : hex(code);
}

}  // namespace inquest
