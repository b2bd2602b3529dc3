#include "binary/dwarf/declarations.h"

#include <algorithm>

#include "binary/dwarf/debug_location.h"

namespace inquest {
namespace {

constexpr std::uint64_t max_size_to_search_whole = 32 << 20;
/// With split DWARF the size is that of the skeletons, and this is about 40 of them.
constexpr std::uint64_t max_split_size_to_search_whole = 2 << 10;

}  // namespace

std::string_view without_scope(std::string_view name) {
  int depth = 0;
  for (std::size_t i = name.size(); i-- > 0;) {
    depth += name[i] == '>' ? 1 : name[i] == '<' ? -1 : 0;
    if (depth == 0 && name[i] == ':') return name.substr(i + 1);
  }
  return name;
}

Declarations::Declarations(Dwarf* dwarf, DwarfIndex& index, std::uint64_t size, FindCode find_code)
    : dwarf_(dwarf),
      index_(index),
      is_small_(size <= (index.is_split() ? max_split_size_to_search_whole : max_size_to_search_whole)),
      find_code_(std::move(find_code)) {}

void Declarations::add_variable(Dwarf_Die die, Listing& listing) {
  if (has_own_flag(die, DW_AT_declaration)) {
    if (const char* name = dwarf_diename(&die)) listing.externals.emplace(name, die);
    return;
  }
  // A variable with a location list is a local one.
  Dwarf_Attribute location;
  Dwarf_Block block;
  if (dwarf_formblock(dwarf_attr(&die, DW_AT_location, &location), &block) != 0) return;
  std::uint64_t offset = 0;
  for (const LocationPiece& piece : read_location(die, DW_AT_location, 0)) {
    const DwarfExpression& ops = piece.expression;
    // Variables that the compiler has merged share one address, to which each adds its offset.
    const bool is_merged = ops.size() == 2 && ops[1].code == DW_OP_plus_uconst;
    if (piece.kind == LocationPiece::Kind::memory && ops[0].code == DW_OP_addr && (ops.size() == 1 || is_merged)) {
      const Address start = ops[0].first + (is_merged ? ops[1].first : 0);
      listing.globals.emplace(start, Global{die, start, offset});
    } else if (ops.size() == 2 && ops[1].code == DW_OP_form_tls_address) {
      listing.thread_locals.emplace(ops[0].first, Global{die, ops[0].first, offset});
    }
    offset += piece.size;
  }
}

void Declarations::add_children(Dwarf_Die parent, int depth, Listing& listing) {
  for_each_child(parent, [&](Dwarf_Die die) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_variable) add_variable(die, listing);
    const bool has_declarations =
        is_class_tag(tag) || tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
    if (!has_declarations || depth == max_die_nesting || dwarf_haschildren(&die) <= 0 ||
        has_own_flag(die, DW_AT_declaration))
      return;
    if (const char* name = is_class_tag(tag) ? dwarf_diename(&die) : nullptr) listing.classes.emplace(name, die);
    add_children(die, depth + 1, listing);
  });
}

const Declarations::Listing& Declarations::of_unit_at(std::optional<Address> code) {
  const auto unit = code ? index_.full_unit_at(*code) : std::nullopt;
  const auto [entry, is_new] = units_.try_emplace(unit ? unit->addr : nullptr);
  if (is_new && unit) add_children(*unit, 0, entry->second);
  return entry->second;
}

const Declarations::Listing& Declarations::of_whole_file() {
  if (whole_) return *whole_;
  Listing& listing = whole_.emplace();
  if (!is_small_) return listing;
  for (Dwarf* dwarf : {dwarf_, dwarf_getalt(dwarf_)}) {
    Dwarf_CU* unit = nullptr;
    for (Dwarf_Die die;
         dwarf != nullptr && dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
      if (die.addr != nullptr) add_children(index_.full_unit(die), 0, listing);
    }
  }
  return listing;
}

std::vector<Dwarf_Die> Declarations::named(const std::multimap<std::string_view, Dwarf_Die>& dies,
                                           const std::string& name) {
  constexpr std::size_t max_found = 8;
  std::vector<Dwarf_Die> found;
  for (auto [one, end] = dies.equal_range(without_scope(name)); one != end && found.size() < max_found; ++one) {
    if (index_.enclosing().prefix_of(one->second).append(one->first) == name) found.push_back(one->second);
  }
  return found;
}

std::optional<Dwarf_Die> Declarations::definition_of(const std::string& class_name) {
  const std::vector<Dwarf_Die> found =
      named((is_small_ ? of_whole_file() : of_unit_at(find_code_(class_name))).classes, class_name);
  const auto differs = [&](const Dwarf_Die& one) {
    return number_attribute(one, DW_AT_byte_size) != number_attribute(found.front(), DW_AT_byte_size);
  };
  return found.empty() || std::ranges::any_of(found, differs) ? std::nullopt : std::optional(found.front());
}

std::optional<Declarations::Global> Declarations::global_starting_at(Address start, Address code) {
  const auto& own = of_unit_at(code).globals;
  const auto& globals = own.contains(start) ? own : of_whole_file().globals;
  const auto found = globals.find(start);
  return found != globals.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<Declarations::Global> Declarations::thread_local_before(std::uint64_t offset, Address code) {
  const auto& variables = (is_small_ ? of_whole_file() : of_unit_at(code)).thread_locals;
  const auto after = variables.upper_bound(offset);
  return after != variables.begin() ? std::optional(std::prev(after)->second) : std::nullopt;
}

std::optional<Dwarf_Die> Declarations::external_declaration(const std::string& name, Address code) {
  const std::vector<Dwarf_Die> found = named(of_unit_at(code).externals, name);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

}  // namespace inquest
