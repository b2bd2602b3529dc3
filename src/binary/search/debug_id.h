#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace inquest {

// The ids under which symbol servers and Breakpad store a build.

/// `guid` is 16 bytes, in the order of a CodeView RSDS record in a PE file or a minidump.
std::string debug_id_of_guid(ByteView guid, std::uint32_t age);
/// Empty for an empty build id.
std::string debug_id_of_build_id(std::string_view build_id);
std::string code_id_of_image(std::uint32_t timestamp, std::uint32_t size);

}  // namespace inquest
