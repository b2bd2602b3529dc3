#include "store/columns.h"

#include <algorithm>

#include "arch/architecture.h"
#include "base/text.h"
#include "codec/json_writer.h"

namespace inquest {
namespace {

const MeasurementColumn* find_column(std::span<const MeasurementColumn> columns, std::string_view name) {
  const auto found = std::ranges::find(columns, name, &MeasurementColumn::name);
  return found == columns.end() ? nullptr : &*found;
}

std::vector<MeasurementColumn> list_columns() {
  using enum ColumnType;
  std::vector<MeasurementColumn> columns = {{"confidence", text},          {"summary", text},
                                            {"signal_code", text},         {"fault_address", address},
                                            {"sender_pid", integer},       {"crashing_thread", integer},
                                            {"analyser_version", integer}, {"architecture", text}};
  for (const Architecture* architecture : all_architectures()) {
    for (const std::string_view name : architecture->register_names) {
      if (find_column(columns, name) == nullptr && find_column(measurement_columns(), name) == nullptr)
        columns.push_back({name, address});
    }
  }
  columns.insert(columns.end(), measurement_columns().begin(), measurement_columns().end());
  return columns;
}

void write_columns(JsonWriter& json, const Derived& derived) {
  const auto number = [&](std::string_view name, std::optional<std::uint64_t> value) {
    if (value) json.key(name).integer(static_cast<std::int64_t>(*value));
  };
  json.member_unless_empty("signal", derived.signal);
  json.member_unless_empty("signal_code", derived.signal_code);
  json.member_unless_empty("summary", derived.summary);
  number("fault_address", derived.fault_address);
  number("sender_pid", derived.sender_pid);
  if (!derived.is_imported()) {
    number("analyser_version", derived.analyser_version);
    json.member_unless_empty("confidence", confidence_name(derived.confidence));
    if (!derived.threads.empty()) number("crashing_thread", derived.threads.front().id);
  }
  if (const Architecture* architecture = derived.architecture) {
    json.member_unless_empty("architecture", architecture->name);
    Register r = 0;
    for (const std::string_view name : architecture->register_names) {
      if (find_column(measurement_columns(), name) == nullptr) number(name, derived.registers.get(r));
      ++r;
    }
  }
  for (const auto& [name, value] : derived.measurements) {
    const MeasurementColumn* column = find_column(measurement_columns(), name);
    const auto* text = std::get_if<std::string>(&value);
    if (column == nullptr || (column->type == ColumnType::text) != (text != nullptr)) continue;
    if (text != nullptr) {
      json.member_unless_empty(name, *text);
    } else {
      number(name, std::get<std::int64_t>(value));
    }
  }
}

}  // namespace

const std::vector<MeasurementColumn>& stored_columns() {
  static const std::vector<MeasurementColumn> columns = list_columns();
  return columns;
}

std::string case_columns(const Derived& derived) {
  JsonWriter json(JsonWriter::Format::stored);
  json.object([&] { write_columns(json, derived); });
  return std::move(json).take_output();
}

bool is_address_column(std::string_view name) {
  const MeasurementColumn* column = find_column(stored_columns(), name);
  return name == "module_offset" || (column != nullptr && column->type == ColumnType::address);
}

void check_result_size(const QueryResult& result) {
  constexpr std::size_t max_values = 20'000'000;
  if (result.rows.size() * result.columns.size() > max_values)
    fail("the result has more than the limit of {} values; add a LIMIT", with_commas(max_values));
}

}  // namespace inquest
