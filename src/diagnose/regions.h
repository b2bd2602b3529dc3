#pragma once

#include <string>
#include <string_view>

#include "dump/process_image.h"

namespace inquest {

/// Linux maps nothing below this address (vm.mmap_min_addr).
constexpr Address null_region_end = 64 << 10;

/// The kind of memory at an address. `unknown` is for a dump that does not list every mapping.
enum class Region : std::uint8_t { null, non_canonical, unmapped, unknown, no_access, code, stack, data, file, heap };

Region region_of(const ProcessImage& image, Address address);

/// The name that measurements store: "non-canonical", "heap".
std::string_view region_name(Region region);

/// Completes "..., which is": "not mapped", "in the read-only data of server".
std::string describe_address(ProcessImage& image, Address address);

}  // namespace inquest
