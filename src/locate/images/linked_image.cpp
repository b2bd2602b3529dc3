#include "locate/images/linked_image.h"

#include <algorithm>

#include "locate/cpu/instruction_set.h"

namespace inquest {

const LinkedImage::Imports& LinkedImage::imports() {
  if (!imports_) imports_ = read_imports();
  return *imports_;
}

const std::vector<Reference>& LinkedImage::index() {
  if (index_) return *index_;
  std::vector<Address> slots;
  for (const auto& [symbol, import] : imports()) slots.push_back(import.slot);
  std::sort(slots.begin(), slots.end());
  index_ = relocated_pointers();
  instruction_set.add_linked_references(*this, slots, *index_);
  for (const CodeBlock& section : data_) {
    for (ByteReader words(section.bytes, "data"); words.remaining() >= architecture.pointer_size;) {
      const Address site = section.start + words.position();
      const Address value = words.read_word(architecture.pointer_size);
      if (find_range(blocks, value) != nullptr) index_->push_back({site, value, Reference::table});
    }
  }
  sort_by_target(*index_);
  return *index_;
}

std::vector<Reference> LinkedImage::references_to(Range targets) {
  std::vector<Reference> found = references_in(index(), targets);
  instruction_set.add_short_jumps(*this, targets, found);
  return found;
}

std::vector<Reference> LinkedImage::references_to(const std::string& symbol) {
  std::vector<Reference> found;
  for (auto [entry, end] = imports().equal_range(symbol); entry != end; ++entry) {
    const Import& import = entry->second;
    if (import.in_table) found.push_back({import.slot, import.slot, Reference::table});
    for (const Reference& use : references_in(index(), {import.slot, import.slot + 1})) found.push_back(use);
  }
  return found;
}

}  // namespace inquest
