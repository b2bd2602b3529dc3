#include "binary/dwarf/dwarf_index.h"

#include <dwarf.h>

#include <algorithm>

#include "binary/demangle.h"
#include "binary/dwarf/dwarf_lines.h"

namespace inquest {
namespace {

constexpr int max_nesting = 200;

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

/// The function, then each DW_TAG_inlined_subroutine that covers the address (DWARF 5, section 3.3.8).
std::vector<Dwarf_Die> inline_chain(Dwarf_Die scope, Address address) {
  std::vector<Dwarf_Die> chain{scope};
  Dwarf_Die child;
  for (int depth = 0; depth < max_nesting && find_child_at(scope, address, child); ++depth) {
    scope = child;
    if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) chain.push_back(scope);
  }
  return chain;
}

Dwarf_Die declaration_of(Dwarf_Die die) {
  Dwarf_Attribute link;
  for (int hops = 0; hops < 8; ++hops) {
    const bool linked = dwarf_attr(&die, DW_AT_abstract_origin, &link) != nullptr ||
                        dwarf_attr(&die, DW_AT_specification, &link) != nullptr;
    if (!linked || dwarf_formref_die(&link, &die) == nullptr) break;
  }
  return die;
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

void DwarfIndex::index_children(Dwarf_Die& parent, const std::shared_ptr<const std::string>& scope, int depth,
                                UnitIndex& index) {
  Dwarf_Die die;
  for (int more = dwarf_child(&parent, &die); more == 0 && depth < max_nesting; more = dwarf_siblingof(&die, &die)) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_subprogram) {
      add_ranges(die, index.functions);
      if (scope && dwarf_hasattr(&die, DW_AT_linkage_name) == 0) index.scopes[dwarf_dieoffset(&die)] = scope;
    }
    if (dwarf_haschildren(&die) <= 0) continue;
    const bool is_class = tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
    if (tag == DW_TAG_lexical_block || tag == DW_TAG_module) {
      index_children(die, scope, depth + 1, index);
    } else if (is_class || tag == DW_TAG_namespace ||
               (tag == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_declaration) == 0)) {
      const char* name = dwarf_diename(&die);
      if (name == nullptr) name = is_class ? "{unnamed type}" : "(anonymous namespace)";
      index_children(die, std::make_shared<const std::string>((scope ? *scope : "") + name + "::"), depth + 1, index);
    }
  }
}

const DwarfIndex::UnitIndex& DwarfIndex::unit_index(Dwarf_Die unit) {
  const auto [entry, is_new] = indexes_.try_emplace(unit.addr);
  if (is_new) {
    index_children(unit, nullptr, 0, entry->second);
    sort_by_start(entry->second.functions);
  }
  return entry->second;
}

std::string DwarfIndex::function_name(Dwarf_Die die, std::string_view symbol) {
  Dwarf_Attribute attribute;
  for (const int name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
    if (const char* mangled = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute))) return demangle(mangled);
  }
  const char* name = dwarf_diename(&die);
  if (name == nullptr || symbol.starts_with("_Z")) return demangle(symbol);

  Dwarf_Die declaration = declaration_of(die);
  Dwarf_Die unit;
  if (dwarf_diecu(&declaration, &unit, nullptr, nullptr) == nullptr) return name;
  const auto& scopes = unit_index(unit).scopes;
  const auto scope = scopes.find(dwarf_dieoffset(&declaration));
  return scope == scopes.end() ? name : *scope->second + name;
}

std::vector<SourceFrame> DwarfIndex::describe(Address address, std::string_view symbol) {
  const DieRange* unit = find_range(units_, address);
  if (unit == nullptr) return {};
  SourceFrame place = line_at(unit->die, address);
  const DieRange* function = find_range(unit_index(split_units_.full_unit(unit->die)).functions, address);
  if (function == nullptr) {
    place.function = demangle(symbol);
    return {place};
  }
  std::vector<SourceFrame> frames;
  const std::vector<Dwarf_Die> chain = inline_chain(function->die, address);
  for (std::size_t level = chain.size(); level-- > 0;) {
    place.inlined = level > 0;
    place.function = function_name(chain[level], place.inlined ? "" : symbol);
    frames.push_back(place);
    if (place.inlined) place = call_site_of(chain[level]);
  }
  return frames;
}

}  // namespace inquest
