#pragma once

// Helpers for libdw's debugging information entries (DIEs).

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"

namespace inquest {

constexpr int max_die_nesting = 200;

template <typename Visit>
void for_each_child(Dwarf_Die parent, const Visit& visit) {
  Dwarf_Die child;
  for (int more = dwarf_child(&parent, &child); more == 0; more = dwarf_siblingof(&child, &child)) visit(child);
}

inline int tag_of(Dwarf_Die die) {
  return dwarf_tag(&die);
}

inline bool is_function_tag(int tag) {
  return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
}

inline bool is_class_tag(int tag) {
  return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

/// Whether the entry itself has the flag.
bool has_own_flag(Dwarf_Die die, unsigned attribute);

// These also look in the entry's abstract origin and in its specification.

bool has_flag(Dwarf_Die die, unsigned attribute);
/// Empty if it has none.
std::string name_of(Dwarf_Die die);
std::optional<std::uint64_t> number_attribute(Dwarf_Die die, unsigned attribute);
std::optional<Dwarf_Die> linked_die(Dwarf_Die die, unsigned attribute);

/// Follows the abstract origin and the specification to their end.
Dwarf_Die declaration_of(Dwarf_Die die);

/// Finds the namespaces, classes and functions that enclose an entry. libdw keeps no link to a parent.
class EnclosingScopes {
 public:
  /// "a::b::" for an entry that is declared in a::b.
  std::string prefix_of(Dwarf_Die die);

 private:
  /// In the order of the file.
  std::unordered_map<const void*, std::vector<Dwarf_Die>> children_;
};

}  // namespace inquest
