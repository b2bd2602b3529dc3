#pragma once

#include <cstdint>
#include <string>

namespace inquest {

/// A sentence if a bad pointer is text, or a pattern that some library fills memory with; else empty.
std::string describe_pattern(std::uint64_t value, unsigned pointer_size);

}  // namespace inquest
