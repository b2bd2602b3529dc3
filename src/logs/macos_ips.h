#pragma once

#include <optional>
#include <string>

#include "codec/json_reader.h"

namespace inquest {

/// Since macOS 12 a crash report is JSON. This writes it in the older form, as Console does.
std::optional<std::string> report_of_ips(const JsonValue& ips);

}  // namespace inquest
