#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "binary/elf/elf_file.h"

namespace inquest {

struct Symbol : Range {
  /// Points into the file. Most names are never read, so their lengths are not computed.
  const char* name = "";
  bool is_function = false;
  bool is_global = false;
  /// It is in .dynsym.
  bool is_exported = false;
};

/// The symbols in the .symtab and .dynsym of a binary and of its debug file. Both files must outlive the table.
class SymbolTable {
 public:
  /// `debug_file` may be null.
  SymbolTable(const ElfFile& binary, const ElfFile* debug_file);

  /// The functions, or the variables, that cover the address and share the nearest start, with the preferred name
  /// first. A function without a size takes its extent from .eh_frame.
  std::vector<const Symbol*> functions_at(Address address);
  std::vector<const Symbol*> variables_at(Address address);
  std::span<const Symbol> starting_at(Address address);
  /// A global symbol wins over a local one.
  std::optional<Address> address_of(const std::string& name) const;
  /// A constructor or a destructor of a C++ class that is not a template.
  std::optional<Address> constructor_of(std::string_view class_name) const;
  const std::vector<Symbol>& sorted();

 private:
  std::vector<const Symbol*> covering(Address address, bool functions);

  const ElfFile& binary_;
  std::vector<Symbol> symbols_;
  bool is_sorted_ = false;
};

}  // namespace inquest
