#pragma once

#include <cstddef>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/error.h"
#include "model/records.h"

namespace inquest {

constexpr std::size_t max_line_size = 16 << 20;

inline void check_line_size(std::string_view line) {
  if (line.size() > max_line_size) fail("the line is longer than the limit of {} MiB", max_line_size >> 20);
}

/// One JSON object, without a line end. docs/stores.md describes the fields.
std::string format_line(const Case& stored);
std::string format_line(const SideRecord& record);

using Record = std::variant<Case, SideRecord>;

/// Reads untrusted lines. A parser reuses its buffers, so keep one for many lines. It is not thread-safe.
class LineParser {
 public:
  LineParser();
  ~LineParser();

  /// An Error gives only the cause; the caller adds the line's number.
  Record parse(std::string_view line);
  /// Whether the last line was a case with a stack but no site. The site depends on the store's runtime frames.
  bool needs_site() const;
  /// The other records that the last line carried in its field `records`, as an export's lines do.
  const std::vector<SideRecord>& carried_records() const;
  /// Roughly how many bytes of memory the last record uses. A short line can expand a lot, so end a batch by the sum of
  /// these.
  std::size_t last_weight() const;
  /// The names of the first few unknown fields, which were ignored.
  const std::set<std::string>& ignored_fields() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace inquest
