#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace inquest {

/// An address is an integer in SQL, for arithmetic, and is shown in hexadecimal.
enum class ColumnType : std::uint8_t { integer, address, text };

struct MeasurementColumn {
  std::string_view name;
  ColumnType type;
};

/// The measurements of a case, each of which is a column of the `cases` view. docs/sql.md describes them.
std::span<const MeasurementColumn> measurement_columns();

/// Whether the measurement is an address, which is written as "0x7f3a10".
bool is_address_measurement(std::string_view name);

}  // namespace inquest
