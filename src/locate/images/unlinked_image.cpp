#include "locate/images/unlinked_image.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/hash.h"
#include "locate/cpu/instruction_set.h"

namespace inquest {

void UnlinkedImage::finish_reading() {
  placeholders_ = merge_ranges(std::move(placeholders_));
  for (std::vector<Definition>* definitions : {&routines_, &variables_}) {
    std::ranges::sort(*definitions, {}, [](const Definition& d) { return std::tie(d.start, d.symbol); });
    for (Definition& definition : *definitions) {
      if (definition.size() > 0) continue;
      const auto next = std::ranges::upper_bound(*definitions, definition.start, {}, &Definition::start);
      definition.end = next != definitions->end() ? next->start : UINT64_MAX;
      if (const CodeBlock* block = find_range(blocks, definition.start))
        definition.end = std::min(definition.end, block->end);
    }
  }
}

std::optional<Routine> UnlinkedImage::routine_at(Address address) {
  const Definition* last = find_range(routines_, address);
  if (last == nullptr) return std::nullopt;
  Routine routine{*last};
  for (const Definition& definition : std::ranges::equal_range(routines_, last->start, {}, &Definition::start)) {
    std::string readable =
        definition.name.empty() ? routine_name(definition.symbol, has_c_decoration_) : definition.name;
    if (routine.name.empty()) {
      routine.name = std::move(readable);
      routine.symbol = definition.symbol;
    } else if (readable != routine.name) {
      routine.aliases.push_back(std::move(readable));
    }
    if (definition.is_global) routine.exports.push_back(definition.symbol);
  }
  return routine;
}

std::vector<Reference> UnlinkedImage::references_to(Range targets) {
  if (!std::exchange(has_resolved_branches_, true)) {
    instruction_set.add_resolved_references(*this, {routines_.begin(), routines_.end()}, local_references_);
    sort_by_target(local_references_);
  }
  return references_in(local_references_, targets);
}

std::vector<Reference> UnlinkedImage::references_to(const std::string& symbol) {
  std::vector<Reference> found;
  for (const std::string& spelling : {symbol, "__imp_" + symbol}) {
    for (auto [entry, end] = named_references_.equal_range(spelling); entry != end; ++entry)
      found.push_back(entry->second);
  }
  return found;
}

void UnlinkedImage::for_each_import(const std::function<void(std::string_view)>& visit) {
  constexpr std::string_view import_prefix = "__imp_";
  for (const auto& [symbol, reference] : named_references_)
    visit(std::string_view(symbol).substr(symbol.starts_with(import_prefix) ? import_prefix.size() : 0));
}

std::vector<Address> UnlinkedImage::routine_starts() {
  std::vector<Address> starts;
  starts.reserve(routines_.size());
  for (const Definition& routine : routines_) starts.push_back(routine.start);
  return starts;
}

std::string UnlinkedImage::symbol_at(Address address) const {
  for (const auto* definitions : {&routines_, &variables_}) {
    const Definition* definition = find_range(*definitions, address);
    if (definition != nullptr && definition->start == address) return definition->symbol;
  }
  return {};
}

std::string UnlinkedImage::name_of_target(Range instruction, Address target) {
  if (!symbols_by_site_) {
    symbols_by_site_.emplace();
    for (const auto& [symbol, reference] : named_references_) symbols_by_site_->emplace(reference.site, symbol);
    for (const Reference& reference : local_references_)
      symbols_by_site_->emplace(reference.site, symbol_at(reference.target));
  }
  const auto field = symbols_by_site_->lower_bound(instruction.start);
  return field != symbols_by_site_->end() && field->first < instruction.end ? field->second : symbol_at(target);
}

std::string UnlinkedImage::identity_of_names() {
  std::string all;
  for (const Definition& routine : routines_) all += routine.symbol;
  for (const auto& [symbol, reference] : named_references_) all += fmt::format("{}{}", symbol, reference.site);
  return hash_in_hex(all, 16);
}

std::string UnlinkedImage::variable_at(Address address) {
  const Definition* variable = find_range(variables_, address);
  return variable != nullptr ? routine_name(variable->symbol, has_c_decoration_) : "";
}

}  // namespace inquest
