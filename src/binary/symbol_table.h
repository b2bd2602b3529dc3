#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "binary/elf_file.h"

namespace inquest {

struct Symbol : Range {
  /// As it stands in the file, which must outlive it.
  std::string_view name;
  bool is_function = false;
  bool is_global = false;
};

/// Visits what .symtab and .dynsym define.
void for_each_symbol(const ElfFile& file, const std::function<void(const Symbol&)>& visit);

class SymbolTable {
 public:
  explicit SymbolTable(std::vector<Symbol> symbols);

  /// The symbols that cover the address and share the nearest start, the most presentable name first.
  /// One without a size covers only its own address.
  std::vector<const Symbol*> covering(Address address) const;
  const std::vector<Symbol>& symbols() const { return symbols_; }

 private:
  std::vector<Symbol> symbols_;
};

}  // namespace inquest
