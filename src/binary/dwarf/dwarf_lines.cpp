#include "binary/dwarf/dwarf_lines.h"

#include <dwarf.h>

#include <optional>

namespace inquest {
namespace {

struct Row {
  Dwarf_Addr address = 0;
  const char* file = nullptr;
  int line = 0;
  bool is_statement = false;
  bool ends_sequence = false;
};

Row row_at(Dwarf_Lines* lines, std::size_t index) {
  Dwarf_Line* line = dwarf_onesrcline(lines, index);
  Row row{.file = dwarf_linesrc(line, nullptr, nullptr)};
  dwarf_lineaddr(line, &row.address);
  dwarf_lineno(line, &row.line);
  dwarf_linebeginstatement(line, &row.is_statement);
  dwarf_lineendsequence(line, &row.ends_sequence);
  return row;
}

/// The path as the compiler was given it, rather than joined to the build folder.
std::string path_as_compiled(Dwarf_Die& unit, const char* full_path) {
  if (full_path == nullptr) return {};
  std::string_view path = full_path;
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr_integrate(&unit, DW_AT_comp_dir, &attribute));
  const char* name = dwarf_diename(&unit);
  if (folder != nullptr && (name == nullptr || *name != '/')) {
    const std::string prefix = std::string(folder) + "/";
    if (path.starts_with(prefix)) path.remove_prefix(prefix.size());
  }
  return std::string(path);
}

/// Among the rows for one address, picks the last with `is_stmt` (DWARF 5, section 6.2.2), else the last.
/// Rows with line 0 are ignored.
std::optional<Row> best_row_before(Dwarf_Lines* lines, std::size_t end) {
  std::optional<Row> best;
  while (end > 0) {
    const Row row = row_at(lines, --end);
    if (row.ends_sequence || (best && row.address != best->address)) break;
    if (row.line == 0) continue;
    if (row.is_statement) return row;
    if (!best) best = row;
  }
  return best;
}

/// The number of rows at or before the address. `lines` is set to the unit's table.
std::size_t rows_up_to(Dwarf_Die& unit, Address address, Dwarf_Lines*& lines) {
  std::size_t high = 0;
  if (dwarf_getsrclines(&unit, &lines, &high) != 0) return 0;
  std::size_t low = 0;
  while (low < high) {
    const std::size_t middle = low + (high - low) / 2;
    if (row_at(lines, middle).address <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace

SourceFrame last_line_outside(Dwarf_Die unit, Address address, bool (*skips)(std::string_view file)) {
  Dwarf_Lines* lines = nullptr;
  for (std::size_t end = rows_up_to(unit, address, lines); end > 0; --end) {
    const Row row = row_at(lines, end - 1);
    if (row.ends_sequence) break;
    if (row.line != 0 && row.file != nullptr && !skips(row.file))
      return {.file = path_as_compiled(unit, row.file), .line = row.line};
  }
  return {};
}

SourceFrame line_at(Dwarf_Die unit, Address address) {
  Dwarf_Lines* lines = nullptr;
  const std::size_t end = rows_up_to(unit, address, lines);
  const auto row = best_row_before(lines, end);
  if (!row) return {};
  return {.file = path_as_compiled(unit, row->file), .line = row->line};
}

SourceFrame call_site_of(Dwarf_Die inlined) {
  SourceFrame place;
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_line, &attribute), &number) == 0) {
    place.line = static_cast<int>(number);
  }
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_file, &attribute), &number) == 0 &&
      dwarf_diecu(&inlined, &unit, nullptr, nullptr) != nullptr && dwarf_getsrcfiles(&unit, &files, nullptr) == 0) {
    place.file = path_as_compiled(unit, dwarf_filesrc(files, number, nullptr, nullptr));
  }
  return place;
}

}  // namespace inquest
