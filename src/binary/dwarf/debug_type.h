#pragma once

#include <functional>
#include <map>
#include <memory>

#include "binary/dwarf/dies.h"

namespace inquest {

class DebugTypes;

/// A type in DWARF. Every answer but `name` looks through typedefs and qualifiers.
class DebugType {
 public:
  enum class Kind : std::uint8_t {
    other,
    boolean,
    integer,
    character,
    floating,
    complex,
    enumeration,
    pointer,
    reference,
    array,
    structure,
    union_type,
    function
  };

  /// A data member, or a base class that is not virtual.
  struct Member {
    /// Empty for a base class, and for an anonymous struct or union.
    std::string name;
    const DebugType* type = nullptr;
    std::uint64_t offset = 0;
    /// For a bit field: how many bits it has, and how many of the byte at `offset` come before it.
    unsigned bit_size = 0;
    unsigned bit_offset = 0;
    bool is_base = false;

    bool is_vtable_pointer() const { return name.starts_with("_vptr"); }
  };

  struct Enumerator {
    std::string name;
    std::uint64_t value = 0;
  };

  /// `dimension` says how many of an array's dimensions to leave out.
  DebugType(DebugTypes& types, std::optional<Dwarf_Die> die, std::size_t dimension);

  Kind kind() const { return kind_; }
  bool is_pointer() const { return kind_ == Kind::pointer || kind_ == Kind::reference; }
  bool is_class() const { return kind_ == Kind::structure || kind_ == Kind::union_type; }
  bool is_signed() const;
  /// 0 if it is not known.
  std::uint64_t size() const;
  /// As it was declared, and as gdb spells it: "const struct order *".
  const std::string& name() const;
  /// The qualified name of a class or an enum, else of its typedef; empty if it has neither.
  const std::string& class_name() const;
  /// What a pointer points to, what an array holds, or what a function returns; else void.
  const DebugType& target() const;
  /// The number of an array's elements; 0 if it is not known.
  std::uint64_t count() const { return count_; }
  const std::vector<Member>& members() const;
  std::vector<Enumerator> enumerators() const;
  /// The arguments of a template that are types.
  std::vector<const DebugType*> template_types() const;

 private:
  /// A unit may only declare a class that another unit defines.
  Dwarf_Die definition() const;
  std::string declaration(std::optional<Dwarf_Die> die, const std::string& declarator, int& steps_left) const;

  DebugTypes& types_;
  std::optional<Dwarf_Die> declared_;
  /// Without typedefs and qualifiers; and the last of those typedefs.
  Dwarf_Die plain_{};
  std::optional<Dwarf_Die> last_typedef_;
  std::size_t dimension_;
  Kind kind_ = Kind::other;
  std::uint64_t count_ = 0;
  mutable std::optional<std::uint64_t> size_;
  mutable std::optional<std::string> name_;
  mutable std::optional<std::string> class_name_;
  mutable std::optional<Dwarf_Die> definition_;
  mutable std::optional<std::vector<Member>> members_;
};

/// Owns the types of one file's DWARF, each of which is read when it is first asked for.
class DebugTypes {
 public:
  using FindDefinition = std::function<std::optional<Dwarf_Die>(const std::string& class_name)>;

  DebugTypes(EnclosingScopes& scopes, FindDefinition finder) : enclosing(scopes), find_definition(std::move(finder)) {}

  /// Nothing gives void.
  const DebugType& get(std::optional<Dwarf_Die> die, std::size_t dimension = 0);
  /// The type of a variable or a member, or the result of a function.
  const DebugType& type_of(Dwarf_Die die) { return get(linked_die(die, DW_AT_type)); }

  EnclosingScopes& enclosing;
  const FindDefinition find_definition;

 private:
  std::map<std::pair<const void*, std::size_t>, DebugType> types_;
};

}  // namespace inquest
