#pragma once

#include "model/case.h"

namespace inquest {

/// "SIGSEGV (SEGV_MAPERR) at 0x18 in server, pid 4711".
std::string signal_line(const Derived& derived);

/// The origin's description; or, for a case that was stored without memory, a sentence that holds no value.
std::string describe_origin(const Origin& origin);

/// Why some or all of the crashing stack's variables are missing; empty if none is.
std::string variables_note(const Case& shown);

}  // namespace inquest
