#pragma once

#include <map>

#include "locate/images/code_image.h"

namespace inquest {

/// What ELF and PE programs share: their references are found by scanning code and data.
class LinkedImage : public CodeImage {
 public:
  bool is_address(Address operand, std::uint64_t value) const override;
  std::vector<Reference> references_to(Range targets) override;
  std::vector<Reference> references_to(const std::string& symbol) override;

 protected:
  LinkedImage() { linked = true; }

  /// The words that the loader fills with a symbol's address.
  struct Import {
    Address slot = 0;
    /// It is in the program's own data, such as a vtable, rather than in the GOT or the import table.
    bool in_table = false;
  };
  using Imports = std::multimap<std::string, Import, std::less<>>;
  virtual Imports read_imports() = 0;
  /// Pointers that stand in relocations instead of in the data.
  virtual std::vector<Reference> relocated_pointers() { return {}; }

  /// The addresses that its code may hold as plain numbers; empty for position-independent code.
  Range absolute_addresses_;
  /// 32-bit position-independent code reaches its data from the GOT.
  std::optional<Address> got_;
  Range extent_;
  /// Sections that may hold pointers to routines.
  std::vector<CodeBlock> data_;

 private:
  const Imports& imports();
  const std::vector<Reference>& index();
  void scan_code(const CodeBlock& block, const std::vector<Address>& slots);
  void scan_aarch64_code(const CodeBlock& block, const std::vector<Address>& slots);
  void add_short_jumps(Range targets, std::vector<Reference>& found) const;

  std::optional<Imports> imports_;
  /// Sorted by target. A call through a slot has the slot as its target.
  std::optional<std::vector<Reference>> index_;
};

}  // namespace inquest
