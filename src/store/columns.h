#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/case.h"
#include "model/measurements.h"

namespace inquest {

/// The columns of the `cases` view that come from `case_columns`, in the view's order. `signal` comes earlier.
const std::vector<MeasurementColumn>& stored_columns();

/// A JSON object of those columns that have a value.
std::string case_columns(const Derived& derived);

/// Whether a result column of this name is shown in hexadecimal.
bool is_address_column(std::string_view name);

}  // namespace inquest
