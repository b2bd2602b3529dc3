#include "runtime/language/cpython_lines.h"

#include <algorithm>

namespace inquest {
namespace {

/// Up to 3.10: pairs of a length of code and a signed change of line (CPython's Objects/lnotab_notes.txt).
std::int64_t line_from_pairs(ByteView table, unsigned minor_version, std::int64_t line, std::int64_t offset) {
  constexpr std::int8_t no_line = -128;
  std::int64_t end = 0;
  for (std::size_t i = 0; i + 1 < table.size(); i += 2) {
    const auto change = static_cast<std::int8_t>(table[i + 1]);
    end += table[i];
    // In 3.9 the change comes after that much code, and in 3.10 before it.
    if (minor_version == 9 && end > offset) break;
    if (minor_version == 9 || change != no_line) line += change;
    if (end > offset) return change == no_line ? 0 : line;
  }
  return line;
}

/// Since 3.11: each entry starts with a byte that has its top bit set, four bits of kind, and three of length
/// (InternalDocs/code_objects.md, "The locations table").
std::int64_t line_from_locations(ByteView table, std::int64_t line, std::int64_t offset) {
  constexpr unsigned first_one_line = 10, no_columns = 13, long_form = 14, no_location = 15;
  std::int64_t end = 0;
  for (std::size_t i = 0; i < table.size(); ++i) {
    if (table[i] < 0x80) continue;
    const unsigned kind = table[i] >> 3 & 15;
    end += 2 * std::int64_t{(table[i] & 7) + 1};
    if (kind == no_columns || kind == long_form) {
      std::int64_t number = 0;
      for (std::size_t at = i + 1, shift = 0; at < table.size() && shift < 36; ++at, shift += 6) {
        number |= std::int64_t{table[at] & 63} << shift;
        if ((table[at] & 64) == 0) break;
      }
      line += (number & 1) != 0 ? -(number >> 1) : number >> 1;
    } else if (kind >= first_one_line && kind != no_location) {
      line += kind - first_one_line;
    }
    if (end > offset) return kind == no_location ? 0 : line;
  }
  return 0;
}

}  // namespace

int python_line(ByteView table, unsigned minor_version, int first_line, std::int64_t offset) {
  if (offset < 0) return std::max(first_line, 0);
  const std::int64_t line = minor_version <= 10 ? line_from_pairs(table, minor_version, first_line, offset)
                                                : line_from_locations(table, first_line, offset);
  return line > 0 && line < INT32_MAX ? static_cast<int>(line) : 0;
}

}  // namespace inquest
