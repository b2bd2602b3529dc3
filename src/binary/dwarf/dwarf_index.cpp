#include "binary/dwarf/dwarf_index.h"

#include <dwarf.h>

#include <algorithm>

#include "binary/demangle.h"
#include "binary/dwarf/dwarf_lines.h"

namespace inquest {
namespace {

template <typename T>
void sort_by_start(std::vector<T>& ranges) {
  std::stable_sort(ranges.begin(), ranges.end(), [](const T& a, const T& b) { return a.start < b.start; });
}

bool find_child_at(Dwarf_Die& parent, Address address, Dwarf_Die& child) {
  for (int more = dwarf_child(&parent, &child); more == 0; more = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    const bool holds_code = tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
                            tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
    if (holds_code && dwarf_haspc(&child, address) > 0) return true;
  }
  return false;
}

}  // namespace

DwarfIndex::DwarfIndex(Dwarf* dwarf, SplitUnits split_units) : split_units_(std::move(split_units)) {
  // clang and rustc omit .debug_aranges, so the units' own ranges are read.
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die;
  std::uint8_t type = 0;
  while (dwarf_get_units(dwarf, unit, &unit, nullptr, &type, &die, nullptr) == 0) {
    if (type == DW_UT_compile || type == DW_UT_skeleton) add_ranges(die, units_);
    is_split_ = is_split_ || type == DW_UT_skeleton;
  }
  sort_by_start(units_);
}

void DwarfIndex::add_ranges(Dwarf_Die& die, std::vector<DieRange>& ranges) {
  Dwarf_Addr base = 0;
  Range range;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &range.start, &range.end)) > 0;) {
    // Linkers leave the code that they discard at address 0 or 1.
    if (range.start > 1 && range.size() > 0) ranges.push_back({range, die});
  }
}

void DwarfIndex::add_functions(Dwarf_Die parent, int levels_below, std::vector<DieRange>& functions) {
  for_each_child(parent, [&](Dwarf_Die die) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_subprogram) add_ranges(die, functions);
    if (levels_below == 0 || dwarf_haschildren(&die) <= 0) return;
    if (is_class_tag(tag) || tag == DW_TAG_namespace || tag == DW_TAG_lexical_block || tag == DW_TAG_module ||
        (tag == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_declaration) == 0))
      add_functions(die, levels_below - 1, functions);
  });
}

const DwarfIndex::DieRange* DwarfIndex::function_at(Address address, Dwarf_Die unit, int levels_below) {
  const auto [entry, is_new] = functions_.try_emplace({unit.addr, levels_below});
  if (is_new) {
    add_functions(unit, levels_below, entry->second);
    sort_by_start(entry->second);
  }
  return find_range(entry->second, address);
}

std::optional<Dwarf_Die> DwarfIndex::unit_at(Address address) const {
  const DieRange* unit = find_range(units_, address);
  return unit != nullptr ? std::optional(unit->die) : std::nullopt;
}

std::optional<Dwarf_Die> DwarfIndex::full_unit_at(Address address) {
  const auto unit = unit_at(address);
  return unit ? std::optional(full_unit(*unit)) : std::nullopt;
}

std::vector<Dwarf_Die> DwarfIndex::scopes_at(Address address) {
  const auto unit = full_unit_at(address);
  if (!unit) return {};
  // GCC defines nearly every function at the top level, and most of a C++ unit is the declarations below it.
  const DieRange* function = function_at(address, *unit, 0);
  if (function == nullptr) function = function_at(address, *unit, max_die_nesting);
  if (function == nullptr) return {};
  std::vector<Dwarf_Die> scopes{function->die};
  for (Dwarf_Die child; scopes.size() < max_die_nesting && find_child_at(scopes.back(), address, child);)
    scopes.push_back(child);
  return scopes;
}

std::string DwarfIndex::function_name(Dwarf_Die die, std::string_view symbol) {
  Dwarf_Attribute attribute;
  for (const int name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
    if (const char* mangled = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute))) return demangle(mangled);
  }
  const char* name = dwarf_diename(&die);
  if (name == nullptr || symbol.starts_with("_Z")) return demangle(symbol);

  return enclosing_.prefix_of(die) + name;
}

std::vector<SourceFrame> DwarfIndex::describe(Address address, std::string_view symbol) {
  const auto unit = unit_at(address);
  if (!unit) return {};
  SourceFrame place = line_at(*unit, address);
  // The function, then each DW_TAG_inlined_subroutine that covers the address (DWARF 5, section 3.3.8).
  std::vector<Dwarf_Die> chain = scopes_at(address);
  std::erase_if(chain, [](const Dwarf_Die& scope) { return !is_function_tag(tag_of(scope)); });
  if (chain.empty()) {
    place.function = demangle(symbol);
    return {place};
  }
  std::vector<SourceFrame> frames;
  for (std::size_t level = chain.size(); level-- > 0;) {
    place.inlined = level > 0;
    place.function = function_name(chain[level], place.inlined ? "" : symbol);
    frames.push_back(place);
    if (place.inlined) place = call_site_of(chain[level]);
  }
  return frames;
}

}  // namespace inquest
