#pragma once

#include <functional>
#include <map>

#include "binary/dwarf/dwarf_index.h"

namespace inquest {

/// Finds global variables, and the definitions of classes. A file with little DWARF is searched whole. In a larger one
/// that would take seconds, so only the likeliest unit is searched.
class Declarations {
 public:
  /// Gives the address of one of a class's constructors or destructors.
  using FindCode = std::function<std::optional<Address>(const std::string& class_name)>;

  /// One piece of a global variable.
  struct Global {
    Dwarf_Die die;
    /// Where the piece starts, and how far into the variable that is.
    Address start = 0;
    std::uint64_t offset = 0;
  };

  Declarations(Dwarf* dwarf, DwarfIndex& index, std::uint64_t size, FindCode find_code);

  /// Nothing if there is none, or if units define classes of different sizes by that name.
  std::optional<Dwarf_Die> definition_of(const std::string& class_name);
  // `code` is an address in code that uses the variable.
  /// The piece that starts at `start`.
  std::optional<Global> global_starting_at(Address start, Address code);
  /// The last variable that starts at or before an offset in the thread-local block.
  std::optional<Global> thread_local_before(std::uint64_t offset, Address code);
  /// The `extern` declaration of a variable with this qualified name.
  std::optional<Dwarf_Die> external_declaration(const std::string& name, Address code);

 private:
  struct Listing {
    /// Both are keyed by the name without its scope.
    std::multimap<std::string_view, Dwarf_Die> classes;
    std::multimap<std::string_view, Dwarf_Die> externals;
    std::map<Address, Global> globals;
    std::map<std::uint64_t, Global> thread_locals;
  };

  static void add_variable(Dwarf_Die die, Listing& listing);
  static void add_children(Dwarf_Die parent, int depth, Listing& listing);
  const Listing& of_unit_at(std::optional<Address> code);
  const Listing& of_whole_file();
  std::vector<Dwarf_Die> named(const std::multimap<std::string_view, Dwarf_Die>& dies, const std::string& name);

  Dwarf* dwarf_;
  DwarfIndex& index_;
  bool is_small_;
  FindCode find_code_;
  std::map<const void*, Listing> units_;
  std::optional<Listing> whole_;
};

/// "vector<a::B>" for "std::vector<a::B>".
std::string_view without_scope(std::string_view name);

}  // namespace inquest
