#pragma once

#include <cstdint>
#include <string>

namespace inquest {

/// Crashpad's own: in util/win/exception_codes.h, util/mach/mach_extensions.h and client/ios_handler.
namespace crashpad_codes {
/// The program asked for a dump, and did not crash.
constexpr std::uint32_t windows_simulated = 0x0517a7ed, mach_simulated = 0x43507378;
constexpr std::uint32_t uncaught_objective_c = 0x43506e78;
}  // namespace crashpad_codes

namespace windows_codes {
constexpr std::uint32_t no_memory = 0xc0000017, chromium_out_of_memory = 0xe0000008;
constexpr std::uint32_t fatal_app_exit = 0x40000015, misalignment = 0x80000002, breakpoint = 0x80000003,
                        access_violation = 0xc0000005, in_page_error = 0xc0000006, invalid_parameter = 0xc000000d,
                        illegal_instruction = 0xc000001d, float_divide_by_zero = 0xc000008e,
                        integer_divide_by_zero = 0xc0000094, integer_overflow = 0xc0000095,
                        privileged_instruction = 0xc0000096, stack_overflow = 0xc00000fd, heap_corruption = 0xc0000374,
                        fast_fail = 0xc0000409, assertion_failure = 0xc0000420, cxx_exception = 0xe06d7363;
}  // namespace windows_codes

namespace mach_codes {
constexpr std::uint32_t bad_access = 1, bad_instruction = 2, arithmetic = 3, software = 5, breakpoint = 6, crash = 10;
}

/// The code in hexadecimal, where it has no name here.
std::string windows_exception_name(std::uint32_t code);
std::string mach_exception_name(std::uint32_t code);

}  // namespace inquest
