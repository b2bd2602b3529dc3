#pragma once

#include <map>

#include "locate/images/code_image.h"

namespace inquest {

/// What objects and listings share: they state their routines, placeholders and references outright.
class UnlinkedImage : public CodeImage {
 public:
  std::optional<Routine> routine_at(Address address) override;
  bool is_placeholder(Address byte) const override { return find_range(placeholders_, byte) != nullptr; }
  bool is_address(Address operand, std::uint64_t /*value*/) const override { return is_placeholder(operand); }
  std::vector<Reference> references_to(Range targets) override;
  std::vector<Reference> references_to(const std::string& symbol) override;
  std::string variable_at(Address address) override;

 protected:
  struct Definition : Range {
    std::string symbol;
    bool is_global = false;
    /// Where the file itself gives a readable name.
    std::string name;
  };

  /// Sorts what a reader has put in the members below. A definition without a size runs up to the next.
  void finish_reading();

  bool has_c_decoration_ = false;
  std::vector<Definition> routines_;
  std::vector<Definition> variables_;
  std::vector<Range> placeholders_;
  std::vector<Reference> local_references_;
  std::multimap<std::string, Reference, std::less<>> named_references_;

 private:
  void add_resolved_branches();
  void add_resolved_aarch64_branches();

  bool has_resolved_branches_ = false;
};

}  // namespace inquest
