#include "locate/images/linked_image.h"

#include <algorithm>

#include "locate/images/aarch64_references.h"

namespace inquest {

bool LinkedImage::is_address(Address operand, std::uint64_t value) const {
  if (absolute_addresses_.contains(value)) return true;
  if (!got_) return false;
  // Offsets from the GOT look like those into a structure or a frame, which are nearly always small.
  const auto offset = static_cast<std::int32_t>(value);
  const bool finds_got = operand + offset - *got_ < 16;
  return finds_got || ((offset < -0x400 || offset > 0x400) && extent_.contains(*got_ + offset));
}

const LinkedImage::Imports& LinkedImage::imports() {
  if (!imports_) imports_ = read_imports();
  return *imports_;
}

void LinkedImage::scan_code(const CodeBlock& block, const std::vector<Address>& slots) {
  const Range code{blocks.front().start, blocks.back().end};
  const auto is_slot = [&](Address target) { return std::binary_search(slots.begin(), slots.end(), target); };
  const std::uint8_t* bytes = block.bytes.data();
  for (std::size_t at = 1; at + 4 <= block.bytes.size(); ++at) {
    std::int32_t operand = 0;
    std::memcpy(&operand, bytes + at, sizeof operand);
    const Address site = block.start + at;
    const Address relative = site + 4 + operand;
    const Address absolute = static_cast<std::uint32_t>(operand);
    const std::uint8_t last = bytes[at - 1];
    const std::uint8_t before = at > 1 ? bytes[at - 2] : 0;
    if (is_direct_branch(before, last) && code.contains(relative)) {
      index_->push_back({site, relative, use_of_operand(block.bytes, at)});
    } else if (absolute_addresses_.contains(absolute) && code.contains(absolute)) {
      index_->push_back({site, absolute, Reference::address});
    } else if (before == opcodes::lea || before == opcodes::load || before == opcodes::indirect) {
      const bool has_no_base = (last & 0xc7) == 0x05;
      const bool from_got = got_ && (last & 0xc0) == 0x80;
      if (!has_no_base && !from_got) continue;
      const Address target = from_got ? *got_ + operand : pointer_size == 8 ? relative : absolute;
      if (before == opcodes::lea ? code.contains(target) : is_slot(target)) {
        index_->push_back({site, target, use_of_operand(block.bytes, at)});
      }
    }
  }
}

void LinkedImage::scan_aarch64_code(const CodeBlock& block, const std::vector<Address>& slots) {
  for (std::size_t at = 0; at < block.bytes.size(); at += aarch64::instruction_size) {
    const auto reference = aarch64_reference_at(block, at);
    if (reference &&
        (find_range(blocks, reference->target) != nullptr || std::ranges::binary_search(slots, reference->target)))
      index_->push_back(*reference);
  }
}

const std::vector<Reference>& LinkedImage::index() {
  if (index_) return *index_;
  std::vector<Address> slots;
  for (const auto& [symbol, import] : imports()) slots.push_back(import.slot);
  std::sort(slots.begin(), slots.end());
  index_ = relocated_pointers();
  for (const CodeBlock& block : blocks) {
    if (is_aarch64) {
      scan_aarch64_code(block, slots);
    } else {
      scan_code(block, slots);
    }
  }
  for (const CodeBlock& section : data_) {
    for (ByteReader words(section.bytes, "data"); words.remaining() >= pointer_size;) {
      const Address site = section.start + words.position();
      const Address value = words.read_word(pointer_size);
      if (find_range(blocks, value) != nullptr) index_->push_back({site, value, Reference::table});
    }
  }
  sort_by_target(*index_);
  return *index_;
}

void LinkedImage::add_short_jumps(Range targets, std::vector<Reference>& found) const {
  const CodeBlock* block = find_range(blocks, targets.start);
  if (block == nullptr) return;
  const Address end = std::min(block->end, targets.end + 128);
  for (Address site = std::max(block->start + 1, saturating_sub(targets.start, 128)); site < end; ++site) {
    const std::uint8_t opcode = block->bytes[site - block->start - 1];
    const Address target = site + 1 + static_cast<std::int8_t>(block->bytes[site - block->start]);
    if ((opcode == opcodes::short_jump || (opcode & 0xf0) == 0x70) && targets.contains(target)) {
      found.push_back({site, target, Reference::jump});
    }
  }
}

std::vector<Reference> LinkedImage::references_to(Range targets) {
  std::vector<Reference> found = references_in(index(), targets);
  if (!is_aarch64) add_short_jumps(targets, found);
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
