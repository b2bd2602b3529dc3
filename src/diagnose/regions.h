#pragma once

#include <string>
#include <string_view>

#include "dump/process_image.h"

namespace inquest {

/// Linux maps nothing below this.
constexpr Address null_region_end = 64 << 10;

/// One of: null, non-canonical, unmapped, no-access, code, stack, data, file, heap.
std::string_view region_of(const ProcessImage& image, Address address);

/// What is at an address, to follow "which is": "not mapped", "in the read-only data of server".
std::string describe_address(ProcessImage& image, Address address);

}  // namespace inquest
