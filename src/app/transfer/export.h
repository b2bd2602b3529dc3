#pragma once

#include <functional>
#include <string_view>

#include "store/store.h"

namespace inquest {

struct ExportCounts {
  std::uint64_t cases = 0;
  std::uint64_t other_records = 0;
};

/// Takes one line, without its end.
using LineSink = std::function<void(std::string_view)>;

/// One case a line, in order of id. With `other_records`, the lines also carry all notes and moves, and the host
/// reports of the query's times; these get lines of their own only when no case is left to carry them.
ExportCounts export_lines(Store& store, const CaseQuery& query, bool other_records, const LineSink& write,
                          Warnings& warnings);

/// A header and one row a case, newest first, with a column for each label.
ExportCounts export_csv(Store& store, const CaseQuery& query, const LineSink& write);

}  // namespace inquest
