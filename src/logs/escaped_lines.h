#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace inquest {

/// The lines that a logger packed into one: with rsyslog's "#012", with "\n", or as a JSON record. Each gets the
/// logger's prefix, and ends with a line end. Nothing if the line is not of that kind.
std::optional<std::string> unpack_line(std::string_view line);

/// The same for a JSON text of several lines: a record of `journalctl -o json-pretty`, or a macOS .ips report.
std::optional<std::string> unpack_document(std::string_view text);

}  // namespace inquest
