#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codec/record_line.h"
#include "store/store.h"

namespace inquest {

namespace entry_kinds {
constexpr std::string_view note = "note", move = "move", announcement = "announcement";
}

/// For any record but a host report. A move replaces the one between the same clusters; the rest, only their equals.
Store::Entry entry_for(const SideRecord& record);

/// Refuses a record whose entry could not be read back, since that would hide all the others of its kind.
void check_storable(const SideRecord& record, LineParser& parser);

template <typename T>
std::vector<T> parse_entries(const std::vector<std::string>& lines) {
  LineParser parser;
  std::vector<T> records;
  for (const std::string& line : lines) {
    const Record record = parser.parse(line);
    if (const T* wanted = std::get_if<T>(std::get_if<SideRecord>(&record))) records.push_back(*wanted);
  }
  return records;
}

}  // namespace inquest
