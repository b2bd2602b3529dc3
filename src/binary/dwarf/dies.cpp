#include "binary/dwarf/dies.h"

#include <algorithm>

namespace inquest {
namespace {

bool is_set(Dwarf_Attribute* attribute) {
  bool value = false;
  return dwarf_formflag(attribute, &value) == 0 && value;
}

}  // namespace

bool has_own_flag(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  return is_set(dwarf_attr(&die, attribute, &found));
}

bool has_flag(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  return is_set(dwarf_attr_integrate(&die, attribute, &found));
}

std::string name_of(Dwarf_Die die) {
  const char* name = dwarf_diename(&die);
  return name != nullptr ? name : "";
}

std::optional<std::uint64_t> number_attribute(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&die, attribute, &found), &value) != 0) return std::nullopt;
  return value;
}

std::optional<Dwarf_Die> linked_die(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  if (dwarf_formref_die(dwarf_attr_integrate(&die, attribute, &found), &die) == nullptr) return std::nullopt;
  return die;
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

std::string EnclosingScopes::prefix_of(Dwarf_Die die) {
  die = declaration_of(die);
  std::string prefix;
  Dwarf_Die parent;
  if (dwarf_diecu(&die, &parent, nullptr, nullptr) == nullptr) return prefix;
  for (int depth = 0; depth < max_die_nesting; ++depth) {
    const auto [entry, is_new] = children_.try_emplace(parent.addr);
    std::vector<Dwarf_Die>& children = entry->second;
    if (is_new) for_each_child(parent, [&](const Dwarf_Die& child) { children.push_back(child); });
    const auto after = std::ranges::upper_bound(children, die.addr, std::less(), &Dwarf_Die::addr);
    if (after == children.begin() || after[-1].addr == die.addr) break;
    parent = after[-1];
    const int tag = tag_of(parent);
    if (!is_class_tag(tag) && tag != DW_TAG_namespace && tag != DW_TAG_subprogram) continue;
    const std::string name = name_of(parent);
    prefix += (!name.empty() ? name : is_class_tag(tag) ? "{unnamed type}" : "(anonymous namespace)") + "::";
  }
  return prefix;
}

}  // namespace inquest
