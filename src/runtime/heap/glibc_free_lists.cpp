// Every layout here is from glibc's malloc/malloc.c.

#include "runtime/heap/glibc_free_lists.h"

#include "runtime/memory_search.h"
#include "runtime/runtime_symbols.h"

namespace inquest {
namespace {

constexpr std::uint64_t alignment = 16, size_flags = 7;

/// struct tcache_perthread_struct is a count for each bin, and then each bin's first entry.
struct TcacheLayout {
  std::uint64_t bins, count_size;
};

/// glibc 2.30 to 2.41; 2.26 to 2.29; and since 2.42, which adds bins for large blocks.
constexpr auto tcache_layouts = std::to_array<TcacheLayout>({{64, 2}, {64, 1}, {76, 2}});

std::uint64_t chunk_size(ProcessImage& image, Address block) {
  return image.peek_word(block - image.architecture().pointer_size).value_or(0) & ~size_flags;
}

/// Adds a list's blocks for as long as they have the size of its bin. A fastbin links chunks, which start two words
/// before their blocks.
void add_list(ProcessImage& image, Address head_slot, std::uint64_t size, std::uint64_t header, bool has_safe_linking,
              std::vector<Address>& blocks) {
  constexpr std::size_t max_length = 64;
  const std::uint64_t word = image.architecture().pointer_size;
  Address block = image.word(head_slot).value_or(0) + header;
  for (std::size_t i = 0; i < max_length && block % alignment == 0 && chunk_size(image, block) == size; ++i) {
    image.word(block - word);
    blocks.push_back(block);
    const std::uint64_t link = image.word(block).value_or(0);
    block = (has_safe_linking ? reveal_link(block, link) : link) + header;
  }
}

/// The address of `bins` in main_arena, which is not exported. The last of its 127 bins is never used, so both of that
/// bin's links point two words before themselves.
std::optional<Address> main_arena_bins(ProcessImage& image) {
  constexpr std::uint64_t bins_before_last = 126, reach = 16 << 10;
  const std::uint64_t word = image.architecture().pointer_size;
  // The hook is in the same section.
  const Address near = find_runtime_symbol(image, "__malloc_hook").value_or(0) / word * word;
  const auto is_empty_bin = [&](Address bin) {
    return image.peek_word(bin) == bin - 2 * word && image.peek_word(bin + word) == bin - 2 * word;
  };
  for (Address bin = near + reach; near > reach && bin > near - reach; bin -= word) {
    if (!is_empty_bin(bin) || !is_empty_bin(bin - 2 * word)) continue;
    image.keep({bin - 2 * word, bin + 2 * word});
    return bin - bins_before_last * 2 * word;
  }
  return std::nullopt;
}

}  // namespace

/// The `tcache` pointer is not exported. It is the thread-local word that points at a chunk of exactly the right size.
std::vector<Address> blocks_in_tcache(ProcessImage& image, const Registers& registers, bool has_safe_linking) {
  constexpr std::uint64_t searched_size = 8192, small_bins = 64;
  const std::uint64_t word = image.architecture().pointer_size;
  std::vector<Address> blocks;
  for (const Address slot : thread_local_slots(image, registers, searched_size)) {
    const Address tcache = image.peek_word(slot).value_or(0);
    const std::uint64_t size = tcache != 0 && tcache % alignment == 0 ? chunk_size(image, tcache) : 0;
    for (const TcacheLayout& layout : tcache_layouts) {
      if (size != (layout.bins * (layout.count_size + word) + word + alignment - 1) / alignment * alignment) continue;
      image.word(slot);
      image.word(tcache - word);
      for (std::uint64_t bin = 0; bin < small_bins; ++bin)
        add_list(image, tcache + layout.bins * layout.count_size + bin * word, 4 * word + bin * alignment, 0,
                 has_safe_linking, blocks);
    }
    if (!blocks.empty()) break;
  }
  return blocks;
}

/// struct malloc_state has ten fastbins, `top` and `last_remainder`; then 254 words of bins, 16 bytes of map, and
/// `next`.
std::vector<Address> blocks_in_fastbins(ProcessImage& image) {
  constexpr std::uint64_t fastbins = 10, max_arenas = 64;
  const std::uint64_t word = image.architecture().pointer_size;
  const auto main_bins = word == 8 ? main_arena_bins(image) : std::nullopt;
  std::vector<Address> blocks;
  if (!main_bins) return blocks;
  const auto next_of = [&](Address bins) { return image.word(bins + 254 * word + 16).value_or(0); };
  // `have_fastchunks` came with glibc 2.27, and the ring of arenas shows whether it is there.
  for (const std::uint64_t bins_offset : {(fastbins + 4) * word, (fastbins + 3) * word}) {
    blocks.clear();
    Address bins = *main_bins;
    for (std::uint64_t count = 0; count < max_arenas; ++count) {
      for (std::uint64_t bin = 0; bin < fastbins; ++bin)
        add_list(image, bins - (fastbins + 2 - bin) * word, (bin + 2) * 2 * word, 2 * word, false, blocks);
      bins = next_of(bins) + bins_offset;
      if (bins == *main_bins) return blocks;
    }
  }
  return {};
}

}  // namespace inquest
