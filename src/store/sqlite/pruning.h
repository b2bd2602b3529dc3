#pragma once

#include <array>
#include <functional>

#include "store/sqlite/sqlite.h"
#include "store/store.h"

namespace inquest {

/// Each completes "DELETE FROM ", and ends with the column that holds the case's number.
constexpr std::array rows_of_case = {"own_labels WHERE of_case", "case_blobs WHERE n", "case_details WHERE n",
                                     "case_facts WHERE n"};

/// Runs a change in one transaction of the store.
using WriteChange = std::function<void(const std::function<void()>& change)>;

/// Removes older cases and host reports, and shrinks the file. It needs no free space on the disk.
PruneCounts prune_database(Database& database, Time before, const WriteChange& write);

}  // namespace inquest
