#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "input/byte_source.h"
#include "model/case.h"

namespace inquest {

/// The kernel's dump mode (%d in core_pattern). Only the kernel's pipe gives it.
enum class DumpMode : std::uint8_t { unknown, ordinary, privileged };

/// Why the dump's memory must stay private; empty if it need not. The memory is private if the process had privileges
/// that its user lacks, or if the dump does not show whether it had.
std::string privilege_of(const std::shared_ptr<ByteSource>& dump, DumpMode mode);

/// The case without anything that was copied from the process's memory or registers. `reason` is from `privilege_of`.
Case without_private_data(Case crash, const std::string& reason);

}  // namespace inquest
