#pragma once

#include <cstddef>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <variant>

#include "model/records.h"

namespace inquest {

constexpr std::size_t max_line_size = 16 << 20;

/// One JSON object, without a line end. docs/stores.md describes the fields.
std::string format_line(const Case& stored);
std::string format_line(const SideRecord& record);

using Record = std::variant<Case, SideRecord>;

/// Reads untrusted lines. Keep one for many lines, on one thread: it reuses its buffers.
class LineParser {
 public:
  LineParser();
  ~LineParser();

  /// An Error gives the cause; the caller knows which line to name.
  Record parse(std::string_view line);
  /// The other records that the last line carried in its field `records`, as an export's lines do.
  const std::vector<SideRecord>& carried_records() const;
  /// About how much memory the last record takes. A short line can expand a lot, so end a batch by the sum of these.
  std::size_t last_weight() const;
  /// The first few names of fields that mean nothing here and were passed over.
  const std::set<std::string>& ignored_fields() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace inquest
