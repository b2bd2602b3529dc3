#include "runtime/heap/listed_allocator.h"

#include <algorithm>
#include "base/text.h"
#include "runtime/memory_search.h"

namespace inquest {

const Module* find_allocator_module(ProcessImage& image, std::string_view library, const std::string& symbol) {
  if (image.process().system != System::gnu_linux) return nullptr;
  for (const Module& module : image.process().modules) {
    const bool has_it =
        module.is_program ? image.symbol_in(module, symbol).has_value() : base_name(module.path).starts_with(library);
    // Some builds have only their own names for malloc and free, and leave the rest of the process to the C library.
    if (has_it && (image.binary_of(module).binary == nullptr || image.symbol_in(module, "malloc"))) return &module;
  }
  return nullptr;
}

bool ListedAllocator::is_own_frame(const Frame& frame) const {
  if (!module_.is_program) return module_.contains(frame.address.value_or(0));
  constexpr auto prefixes = std::to_array<std::string_view>({"je_", "mi_", "_mi_", "tc_", "tcmalloc::"});
  return frame.function == "free" || frame.function == "malloc" ||
         std::ranges::any_of(prefixes, [&](std::string_view prefix) { return frame.function.starts_with(prefix); });
}

const ListedAllocator::Blocks& ListedAllocator::blocks() {
  if (!blocks_) {
    blocks_ = image_.architecture().pointer_size == 8 ? read_free_blocks() : Blocks();
    // One list is enough to show again, in a stored case, that the allocator could be read.
    const auto smallest =
        std::ranges::min_element(*blocks_, {}, [](const auto& entry) { return entry.second.evidence->size(); });
    for (const Range& range : smallest != blocks_->end() ? *smallest->second.evidence : std::vector<Range>())
      image_.keep(range);
  }
  return *blocks_;
}

std::optional<FreedBlock> ListedAllocator::freed_block(Address address) {
  const auto found = blocks().find(address);
  if (found == blocks().end()) return std::nullopt;
  for (const Range& range : *found->second.evidence) image_.keep(range);
  FreedBlock block{address, found->second.size, {}, fmt::format("it is in one of {}'s lists of free blocks", name())};
  if (links_free_blocks()) block.words.push_back({"first", image_.word(address).value_or(0)});
  return block;
}

std::optional<std::vector<Address>> ListedAllocator::follow_list(Address head, std::size_t limit) const {
  std::vector<Address> list;
  for (Address block = head; block != 0; block = peek<Address>(block)) {
    if (list.size() == limit || block % 8 != 0 || !image_.is_writable(block) || !image_.peek_word(block))
      return std::nullopt;
    list.push_back(block);
  }
  return list;
}

void ListedAllocator::add_list(const std::vector<Address>& list, std::uint64_t size, std::vector<Range> path,
                               Blocks& found) const {
  for (const Address block : links_free_blocks() ? list : std::vector<Address>()) path.push_back({block, block + 8});
  const auto evidence = std::make_shared<const std::vector<Range>>(std::move(path));
  for (const Address block : list) found[block] = {size, evidence};
}

std::vector<Address> ListedAllocator::thread_slots() const {
  constexpr std::uint64_t searched_size = 16 << 10;
  return thread_local_slots(image_, registers_, searched_size);
}

}  // namespace inquest
