#include "model/measurements.h"

#include <algorithm>
#include <array>

namespace inquest {

std::span<const MeasurementColumn> measurement_columns() {
  using enum ColumnType;
  // Add at the end: scripts may rely on the order of the view's columns.
  static constexpr auto columns = std::to_array<MeasurementColumn>({
      {"pc", address},
      {"sp", address},
      {"stack_alignment", integer},
      {"instruction", text},
      {"mnemonic", text},
      {"access", text},
      {"fault_region", text},
      {"pc_region", text},
      {"sp_minus_16", address},
      {"sp_minus_8", address},
      {"sp_plus_0", address},
      {"sp_plus_8", address},
      {"pc_below_sp", integer},
      {"return_address_at_sp", integer},
      {"frame_pointer_valid", integer},
      {"handler", text},
      {"dead_signal_frames", integer},
      {"exception_in_flight", integer},
      {"exception_type", text},
      {"threads_in_handler", integer},
      {"thread_count", integer},
      {"other_threads", text},
      {"frame_count", integer},
      {"cpu", integer},
      {"cpu_vendor", text},
      {"cpu_family", integer},
      {"cpu_model", integer},
      {"cpu_stepping", integer},
      {"code_modified", integer},
      {"flipped_bit", integer},
      {"origin", text},
      {"reported_by", text},
      {"stack_damaged", integer},
  });
  return columns;
}

bool is_address_measurement(std::string_view name) {
  return std::ranges::any_of(measurement_columns(), [&](const MeasurementColumn& column) {
    return column.type == ColumnType::address && column.name == name;
  });
}

}  // namespace inquest
