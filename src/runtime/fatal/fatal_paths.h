#pragma once

// How the C and C++ runtimes end a process on purpose: the functions that they abort through, and the messages that
// they leave.

#include <cstdint>
#include <string_view>

namespace inquest {

enum class FatalCause : std::uint8_t { assertion, stack_protector, pure_virtual_call, terminate };

/// Whether some library aborts through `function`, given by its bare public name, for this cause.
bool is_fatal_function(FatalCause cause, std::string_view function);

/// Whether some library leaves this abort message for this cause.
bool is_fatal_message(FatalCause cause, std::string_view message);

}  // namespace inquest
