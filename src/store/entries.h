#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codec/record_line.h"
#include "store/store.h"

namespace inquest {

namespace entry_kinds {
constexpr std::string_view note = "note", move = "move", announcement = "announcement", runtime_frame = "runtime-frame",
                           cluster_rule = "cluster-rule";
/// These are made from the cases, and so are not exported. Each kind with a colon has a mark or a hash after it.
constexpr std::string_view index_state = "index", sighting = "seen:", dump_site = "site:", text_site = "text-site:";
/// What `Store::check_writable` writes.
constexpr std::string_view probe = "probe";
}  // namespace entry_kinds

/// The line of a sighting's entry starts with this form of its time, so that `prune` can compare lines.
std::string sortable_time(std::optional<Time> time);

/// For a note, a move, a rule or an announcement. A move replaces the stored move between the same two clusters. The
/// others are keyed by their content, so storing one twice changes nothing.
Store::Entry entry_for(const SideRecord& record);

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
