#pragma once

#include <map>

#include "locate/images/code_image.h"

namespace inquest {

/// The base of ELF and PE programs and libraries, whose references are found by scanning code and data.
class LinkedImage : public CodeImage {
 public:
  std::vector<Reference> references_to(Range targets) override;
  std::vector<Reference> references_to(const std::string& symbol) override;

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
  /// Pointers whose values are stored in relocation addends, not in the data.
  virtual std::vector<Reference> relocated_pointers() { return {}; }

  /// Sections that may hold pointers to routines.
  std::vector<CodeBlock> data_;

 private:
  const Imports& imports();
  const std::vector<Reference>& index();

  std::optional<Imports> imports_;
  /// Sorted by target. A call through a slot has the slot as its target.
  std::optional<std::vector<Reference>> index_;
};

}  // namespace inquest
