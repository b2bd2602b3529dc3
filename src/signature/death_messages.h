#pragma once

// What the last words of a process mean, whether they were found in its memory or in a log.

#include <string>
#include <string_view>

namespace inquest {

bool says_out_of_memory(std::string_view message);
bool says_check_failed(std::string_view text);

/// For the first line of a report by AddressSanitizer or its kin.
std::string_view mechanism_of_sanitizer_report(std::string_view report);

/// Puts "N" for each number and address, as those differ between the crashes of one bug.
std::string without_numbers(std::string_view message);

/// The start of a message, up to where a value may have been formatted into it.
std::string constant_start(std::string_view message);

/// Whether a function is on a stack only while the process is ending itself.
bool is_dying_function(std::string_view function);

}  // namespace inquest
