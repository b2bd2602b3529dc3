#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/case.h"
#include "model/measurements.h"
#include "model/results.h"

namespace inquest {

/// The columns of the `cases` view that come from `case_columns`, in the view's order. `signal` comes earlier.
const std::vector<MeasurementColumn>& stored_columns();

/// A JSON object with each of the stored columns that has a value.
std::string case_columns(const Derived& derived);

/// Whether a result column of this name is shown in hexadecimal.
bool is_address_column(std::string_view name);

/// Throws if a result has too many values.
void check_result_size(const QueryResult& result);

}  // namespace inquest
