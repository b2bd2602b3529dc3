#include "binary/dwarf/debug_scopes.h"

#include <algorithm>
#include "binary/dwarf/dwarf_lines.h"

namespace inquest {
namespace {

/// A pack of parameters, or a block without code of its own. Its variables belong to the enclosing scope.
bool is_transparent(Dwarf_Die die) {
  return tag_of(die) == DW_TAG_GNU_formal_parameter_pack ||
         (tag_of(die) == DW_TAG_lexical_block && dwarf_hasattr(&die, DW_AT_low_pc) == 0 &&
          dwarf_hasattr(&die, DW_AT_ranges) == 0);
}

void list_variables(Dwarf_Die scope, bool with_blocks, int depth, std::vector<Dwarf_Die>& dies) {
  for_each_child(scope, [&](const Dwarf_Die& die) {
    const int tag = tag_of(die);
    if (tag == DW_TAG_formal_parameter || (tag == DW_TAG_variable && !has_own_flag(die, DW_AT_declaration)))
      dies.push_back(die);
    if (depth < max_die_nesting && is_transparent(die) && (with_blocks || tag != DW_TAG_lexical_block))
      list_variables(die, with_blocks, depth + 1, dies);
  });
}

/// An inlined call lists its variables in any order, and may leave out those that are lost. Its abstract origin has
/// them all, in the order of the source.
std::vector<Dwarf_Die> variables_of(Dwarf_Die scope) {
  std::vector<Dwarf_Die> own, all;
  list_variables(scope, true, 0, own);
  if (const auto origin = linked_die(scope, DW_AT_abstract_origin)) list_variables(*origin, false, 0, all);
  const std::size_t listed = all.size();
  for (const Dwarf_Die& die : own) {
    const Dwarf_Die origin = declaration_of(die);
    const auto end = all.begin() + static_cast<std::ptrdiff_t>(listed);
    const auto same = std::ranges::find(all.begin(), end, origin.addr, &Dwarf_Die::addr);
    if (same != end) {
      *same = die;
    } else {
      all.push_back(die);
    }
  }
  return all;
}

/// GNU's extension to DWARF 4 has attributes of its own for calls.
std::vector<LocationPiece> read_either(Dwarf_Die die, unsigned standard, unsigned gnu, Address code) {
  return read_location(die, dwarf_hasattr(&die, standard) != 0 ? standard : gnu, code);
}

std::optional<Dwarf_Die> origin_of(Dwarf_Die die, unsigned standard) {
  return linked_die(die, dwarf_hasattr(&die, standard) != 0 ? standard : unsigned{DW_AT_abstract_origin});
}

/// The entry is the start of the first range, if the function has several.
Address entry_of(Dwarf_Die function) {
  Dwarf_Addr entry = 0, base = 0, end = 0;
  if (dwarf_entrypc(&function, &entry) != 0) dwarf_ranges(&function, 0, &base, &entry, &end);
  return entry;
}

}  // namespace

DebugScopes::DebugScopes(Dwarf* dwarf, DwarfIndex& index, std::uint64_t size, Declarations::FindCode find_code)
    : index_(index),
      declarations_(dwarf, index, size, std::move(find_code)),
      types_(index.enclosing(), [this](const std::string& name) { return declarations_.definition_of(name); }) {}

void DebugScopes::add_variables(Dwarf_Die scope, Address code, std::vector<DebugVariable>& variables) {
  for (const Dwarf_Die& die : variables_of(scope)) {
    // The abstract origin may list a variable that an inner block has already given.
    const void* declaration = declaration_of(die).addr;
    if (std::ranges::count(variables, declaration, &DebugVariable::declaration) > 0) continue;
    DebugVariable variable{.name = name_of(die),
                           .type = &types_.type_of(die),
                           .is_argument = tag_of(die) == DW_TAG_formal_parameter,
                           .is_artificial = has_flag(die, DW_AT_artificial),
                           .pieces = read_location(die, DW_AT_location, code),
                           .declaration = declaration};
    if (auto constant = variable.pieces.empty() ? read_constant(die) : std::nullopt) {
      variable.pieces.push_back(std::move(*constant));
      variable.is_constant = true;
    }
    if (!variable.name.empty()) variables.push_back(std::move(variable));
  }
}

const CodeScope& DebugScopes::at(Address code) {
  return scopes_.get(code, [&] {
    CodeScope found;
    const std::vector<Dwarf_Die> scopes = index_.scopes_at(code);
    if (scopes.empty()) return found;
    std::vector<DebugVariable> variables;
    for (std::size_t i = scopes.size(); i-- > 0;) {
      add_variables(scopes[i], code, variables);
      if (!is_function_tag(tag_of(scopes[i]))) continue;
      std::ranges::stable_partition(variables, &DebugVariable::is_argument);
      found.functions.push_back({scopes[i].addr, &types_.type_of(scopes[i]), std::exchange(variables, {})});
    }
    std::vector<LocationPiece> base = read_location(scopes.front(), DW_AT_frame_base, code);
    if (base.size() == 1) found.frame_base = std::move(base.front());
    found.entry = entry_of(scopes.front());
    return found;
  });
}

SourceFrame DebugScopes::last_line_outside(Address code, bool (*skips)(std::string_view file)) const {
  const auto unit = index_.unit_at(code);
  return unit ? inquest::last_line_outside(*unit, code, skips) : SourceFrame();
}

void DebugScopes::add_calls(Dwarf_Die scope, int depth, CallSites& calls) {
  for_each_child(scope, [&](Dwarf_Die die) {
    const int tag = dwarf_tag(&die);
    if (depth < max_die_nesting && (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine))
      add_calls(die, depth + 1, calls);
    if (tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site) return;
    Dwarf_Attribute attribute;
    Dwarf_Addr address = 0;
    if (has_own_flag(die, DW_AT_call_tail_call) || has_own_flag(die, DW_AT_GNU_tail_call)) {
      calls.has_tail_call = true;
    } else if (dwarf_formaddr(
                   dwarf_attr(&die, tag == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc, &attribute),
                   &address) == 0) {
      calls.by_return_address.emplace(address, die);
    }
  });
}

const DebugScopes::CallSites& DebugScopes::calls_in(Dwarf_Die function) {
  const auto [entry, is_new] = calls_.try_emplace(function.addr);
  if (is_new) add_calls(function, 0, entry->second);
  return entry->second;
}

bool DebugScopes::may_make_tail_calls(Address entry) {
  const std::vector<Dwarf_Die> scopes = index_.scopes_at(entry);
  constexpr std::array<unsigned, 4> lists_them_all = {DW_AT_call_all_calls, DW_AT_call_all_tail_calls,
                                                      DW_AT_GNU_all_call_sites, DW_AT_GNU_all_tail_call_sites};
  return scopes.empty() || calls_in(scopes.front()).has_tail_call ||
         std::ranges::none_of(lists_them_all, [&](unsigned flag) { return has_own_flag(scopes.front(), flag); });
}

const DebugCall* DebugScopes::call_returning_to(Address return_address) {
  const auto& call = read_calls_.get(return_address, [&] { return read_call(return_address); });
  return call ? &*call : nullptr;
}

std::optional<DebugCall> DebugScopes::read_call(Address return_address) {
  const Address code = return_address - 1;
  const std::vector<Dwarf_Die> scopes = index_.scopes_at(code);
  if (scopes.empty()) return std::nullopt;
  const auto& calls = calls_in(scopes.front()).by_return_address;
  const auto site = calls.find(return_address);
  if (site == calls.end()) return std::nullopt;
  DebugCall call;
  if (const auto callee = origin_of(site->second, DW_AT_call_origin)) call.result = &types_.type_of(*callee);
  std::vector<LocationPiece> target = read_either(site->second, DW_AT_call_target, DW_AT_GNU_call_site_target, code);
  if (target.size() == 1) call.target = std::move(target.front());
  for_each_child(site->second, [&](const Dwarf_Die& die) {
    std::vector<LocationPiece> value = read_either(die, DW_AT_call_value, DW_AT_GNU_call_site_value, code);
    if (value.size() != 1 || value[0].expression.empty()) return;
    const std::vector<LocationPiece> place = read_location(die, DW_AT_location, code);
    if (place.size() == 1 && place[0].kind == LocationPiece::Kind::reg) {
      call.arguments.push_back({{DW_OP_entry_value, place[0].number}, std::move(value[0].expression)});
    } else if (auto parameter = origin_of(die, DW_AT_call_parameter)) {
      call.arguments.push_back(
          {{DW_OP_GNU_parameter_ref, dwarf_dieoffset(&*parameter)}, std::move(value[0].expression)});
    }
  });
  return call;
}

DebugGlobal DebugScopes::describe(const Declarations::Global& global) {
  return {index_.enclosing().prefix_of(global.die) + name_of(global.die), &types_.type_of(global.die), global.offset};
}

std::optional<DebugGlobal> DebugScopes::global_starting_at(Address start, Address code) {
  const auto global = declarations_.global_starting_at(start, code);
  return global ? std::optional(describe(*global)) : std::nullopt;
}

std::optional<DebugGlobal> DebugScopes::thread_local_at(std::uint64_t offset_in_block, Address code) {
  const auto global = declarations_.thread_local_before(offset_in_block, code);
  if (!global) return std::nullopt;
  DebugGlobal found = describe(*global);
  found.offset += offset_in_block - global->start;
  return found.offset < found.type->size() ? std::optional(std::move(found)) : std::nullopt;
}

const DebugType* DebugScopes::external_type(const std::string& name, Address code) {
  const auto die = declarations_.external_declaration(name, code);
  return die ? &types_.type_of(*die) : nullptr;
}

}  // namespace inquest
