#pragma once

#include <functional>
#include <string_view>

#include "store/store.h"

namespace inquest {

struct ExportCounts {
  std::uint64_t cases = 0;
  std::uint64_t other_records = 0;
};

/// Takes one line, without a line break.
using LineSink = std::function<void(std::string_view)>;

/// One case a line, in order of id. With `other_records`, the lines also carry the store's other records (of the
/// host reports, only those within the query's times). A record gets its own line only when no case is left.
ExportCounts export_lines(Store& store, const CaseQuery& query, bool other_records, const LineSink& write,
                          Warnings& warnings);

/// A header and one row a case, newest first, with a column for each label.
ExportCounts export_csv(Store& store, const CaseQuery& query, const LineSink& write);

}  // namespace inquest
