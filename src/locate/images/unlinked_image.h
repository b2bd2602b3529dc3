#pragma once

#include <map>

#include "locate/images/code_image.h"

namespace inquest {

/// The base of objects and listings, which list their routines, placeholders and references explicitly.
class UnlinkedImage : public CodeImage {
 public:
  std::optional<Routine> routine_at(Address address) override;
  bool is_placeholder(Address byte) const override { return find_range(placeholders_, byte) != nullptr; }
  std::vector<Reference> references_to(Range targets) override;
  std::vector<Reference> references_to(const std::string& symbol) override;
  std::string variable_at(Address address) override;
  std::vector<Address> routine_starts() override;
  std::string name_of_target(Range instruction, Address target) override;
  std::string identity_of_names() override;
  void for_each_import(const std::function<void(std::string_view)>& visit) override;

 protected:
  using CodeImage::CodeImage;

  struct Definition : Range {
    std::string symbol;
    bool is_global = false;
    /// Set if the file itself gives a readable name.
    std::string name;
  };

  /// Sorts the members below once a reader has filled them. A definition without a size ends at the next one.
  void finish_reading();

  bool has_c_decoration_ = false;
  std::vector<Definition> routines_;
  std::vector<Definition> variables_;
  std::vector<Range> placeholders_;
  std::vector<Reference> local_references_;
  std::multimap<std::string, Reference, std::less<>> named_references_;

 private:
  std::string symbol_at(Address address) const;

  bool has_resolved_branches_ = false;
  /// The symbol of each relocated field that names one.
  std::optional<std::map<Address, std::string>> symbols_by_site_;
};

}  // namespace inquest
