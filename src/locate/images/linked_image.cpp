#include "locate/images/linked_image.h"

#include <algorithm>

#include "base/text.h"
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
  std::erase_if(*index_, [&](const Reference& pointer) { return find_range(blocks, pointer.target) == nullptr; });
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

void LinkedImage::for_each_import(const std::function<void(std::string_view)>& visit) {
  for (const auto& [symbol, import] : imports()) visit(symbol);
}

std::string LinkedImage::import_at(Address slot) {
  if (!imports_by_slot_) {
    std::unordered_map<Address, std::string_view> by_slot;
    for (const auto& [symbol, import] : imports()) by_slot.emplace(import.slot, symbol);
    imports_by_slot_ = std::move(by_slot);
  }
  const auto found = imports_by_slot_->find(slot);
  return found != imports_by_slot_->end() ? std::string(found->second) : "";
}

std::string_view LinkedImage::string_at(Address address) const {
  constexpr std::size_t max_size = 200;
  const CodeBlock* section = find_range(constants_, address);
  if (section == nullptr || address - section->start >= section->bytes.size()) return {};
  const std::string_view rest = as_text(section->bytes).substr(address - section->start, max_size);
  const std::string_view text = rest.substr(0, rest.find('\0'));
  const auto is_text = [](char c) { return (c >= ' ' && c <= '~') || is_space(c); };
  return std::ranges::all_of(text, is_text) ? text : "";
}

std::string LinkedImage::name_of_target(Range /*instruction*/, Address target) {
  if (find_range(blocks, target) != nullptr) {
    const auto slot = instruction_set.slot_of_stub(*this, target);
    const std::string imported = slot ? import_at(*slot) : "";
    return imported.empty() ? symbol_at(target) : imported;
  }
  if (std::string symbol = symbol_at(target); !symbol.empty()) return symbol;
  const std::string_view text = string_at(target);
  return text.size() > 1 ? '"' + std::string(text) : import_at(target);
}

std::optional<Address> LinkedImage::pointer_at(Address address) {
  if (!relocated_) {
    relocated_ = relocated_pointers();
    std::ranges::sort(*relocated_, {}, &Reference::site);
  }
  const auto found = std::ranges::lower_bound(*relocated_, address, {}, &Reference::site);
  if (found != relocated_->end() && found->site == address) return found->target;
  if (const std::string symbol = import_at(address); !symbol.empty()) return address_of_symbol(symbol);
  for (const auto* sections : {&data_, &constants_}) {
    const CodeBlock* section = find_range(*sections, address);
    if (section != nullptr && address - section->start + architecture.pointer_size <= section->bytes.size())
      return ByteReader(section->bytes, "data").seek(address - section->start).read_word(architecture.pointer_size);
  }
  return std::nullopt;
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
