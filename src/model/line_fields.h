#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "model/case.h"
#include "model/measurements.h"

namespace inquest {

/// The plain text fields of a case's line.
constexpr auto line_text_fields = std::to_array<std::pair<std::string_view, std::string Derived::*>>({
    {"program", &Derived::program},
    {"mechanism", &Derived::mechanism},
    {"site", &Derived::site},
    {"site_module", &Derived::site_module},
    {"suspect_module", &Derived::suspect_module},
    {"signal", &Derived::signal},
    {"signal_code", &Derived::signal_code},
    {"message", &Derived::message},
    {"summary", &Derived::summary},
});

/// Such a measurement is written as "0x7f3a10".
inline bool is_address_measurement(std::string_view name) {
  return std::ranges::any_of(measurement_columns(),
                             [&](const auto& c) { return c.type == ColumnType::address && c.name == name; });
}

}  // namespace inquest
