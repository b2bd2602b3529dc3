#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "binary/binary.h"
#include "binary/dwarf/dies.h"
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

  /// The unit that holds the address. With split DWARF, `unit_at` gives the skeleton, which has the line table.
  std::optional<Dwarf_Die> unit_at(Address address) const;
  std::optional<Dwarf_Die> full_unit_at(Address address);
  Dwarf_Die full_unit(Dwarf_Die unit) { return split_units_.full_unit(unit); }
  /// The function that holds the address, and then each block and inlined call that does.
  std::vector<Dwarf_Die> scopes_at(Address address);
  EnclosingScopes& enclosing() { return enclosing_; }
  /// Whether this is split DWARF, whose entries are in .dwo files.
  bool is_split() const { return is_split_; }
  const SplitUnits& split_units() const { return split_units_; }

 private:
  struct DieRange : Range {
    Dwarf_Die die;
  };

  static void add_ranges(Dwarf_Die& die, std::vector<DieRange>& ranges);
  static void add_functions(Dwarf_Die parent, int levels_below, std::vector<DieRange>& functions);
  const DieRange* function_at(Address address, Dwarf_Die unit, int levels_below);
  std::string function_name(Dwarf_Die die, std::string_view symbol);

  std::vector<DieRange> units_;
  SplitUnits split_units_;
  bool is_split_ = false;
  /// The functions of each unit, down to a number of levels, sorted by address.
  std::map<std::pair<const void*, int>, std::vector<DieRange>> functions_;
  EnclosingScopes enclosing_;
};

}  // namespace inquest
