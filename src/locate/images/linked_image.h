#pragma once

#include <map>

#include <unordered_map>
#include "locate/images/code_image.h"

namespace inquest {

/// The base of ELF and PE programs and libraries, whose references are found by scanning code and data.
class LinkedImage : public CodeImage {
 public:
  std::vector<Reference> references_to(Range targets) override;
  std::vector<Reference> references_to(const std::string& symbol) override;
  void for_each_import(const std::function<void(std::string_view)>& visit) override;
  std::string name_of_target(Range instruction, Address target) override;
  std::optional<Address> pointer_at(Address address) override;

 protected:
  explicit LinkedImage(const Architecture& cpu) : CodeImage(cpu) { linked = true; }

  /// A word that the loader fills with a symbol's address.
  struct Import {
    Address slot = 0;
    /// The slot is in the program's own data, such as a vtable, and not in the GOT or the import table.
    bool in_table = false;
  };
  using Imports = std::multimap<std::string, Import, std::less<>>;
  virtual Imports read_imports() = 0;
  /// Pointers whose values are stored in relocation addends, not in the data. Some point to data.
  virtual std::vector<Reference> relocated_pointers() { return {}; }
  /// The routine or variable that starts at the address; else empty.
  virtual std::string symbol_at(Address address) = 0;
  virtual std::optional<Address> address_of_symbol(const std::string& /*symbol*/) { return std::nullopt; }
  /// The symbol whose address the loader puts into a slot; else empty.
  std::string import_at(Address slot);
  /// The text at an address, if it is a constant that reads as text.
  std::string_view string_at(Address address) const;

  /// Sections that may hold pointers to routines, and those that may hold strings. Both are sorted.
  std::vector<CodeBlock> data_;
  std::vector<CodeBlock> constants_;

 private:
  const Imports& imports();
  const std::vector<Reference>& index();

  std::optional<Imports> imports_;
  std::optional<std::unordered_map<Address, std::string_view>> imports_by_slot_;
  /// Sorted by site.
  std::optional<std::vector<Reference>> relocated_;
  /// Sorted by target. A call through a slot has the slot as its target.
  std::optional<std::vector<Reference>> index_;
};

}  // namespace inquest
