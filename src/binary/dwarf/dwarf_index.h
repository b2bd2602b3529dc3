#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "binary/binary.h"
#include "binary/dwarf/split_units.h"

namespace inquest {

/// Finds the function, inlined calls and source line at an address. A unit is indexed when first asked for.
class DwarfIndex {
 public:
  /// `dwarf` must outlive the index.
  explicit DwarfIndex(Dwarf* dwarf, SplitUnits split_units = {});

  /// Innermost first; empty if no unit covers the address. `symbol` is the symbol table's name for the function,
  /// which is used if DWARF has no mangled name.
  std::vector<SourceFrame> describe(Address address, std::string_view symbol);

  /// Whether this is split DWARF, whose entries are in .dwo files.
  bool is_split() const { return is_split_; }
  const SplitUnits& split_units() const { return split_units_; }

 private:
  struct DieRange : Range {
    Dwarf_Die die;
  };
  struct UnitIndex {
    std::vector<DieRange> functions;
    /// The enclosing namespaces and classes, as "a::b::", of each function that has any.
    std::unordered_map<Dwarf_Off, std::shared_ptr<const std::string>> scopes;
  };

  static void add_ranges(Dwarf_Die& die, std::vector<DieRange>& ranges);
  static void index_children(Dwarf_Die& parent, const std::shared_ptr<const std::string>& scope, int depth,
                             UnitIndex& index);
  const UnitIndex& unit_index(Dwarf_Die unit);
  std::string function_name(Dwarf_Die die, std::string_view symbol);

  std::vector<DieRange> units_;
  SplitUnits split_units_;
  bool is_split_ = false;
  std::unordered_map<const void*, UnitIndex> indexes_;
};

}  // namespace inquest
