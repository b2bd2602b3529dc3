#pragma once

#include <string_view>

namespace inquest {

/// Whether a bare name says only that the function reports a failure: "die", "fatal_error", "base::CheckFailed". This
/// is for frames whose code cannot be judged, such as inlined ones. "check_quota" names a check of its own, and is not
/// one.
bool is_helper_name(std::string_view name);

/// Whether a bare name says that the function only allocates: "xmalloc", "Arena::allocate".
bool is_allocator_name(std::string_view name);

/// Whether a text has at least two words that say what went wrong, rather than only that something did.
bool says_what_failed(std::string_view text);

}  // namespace inquest
