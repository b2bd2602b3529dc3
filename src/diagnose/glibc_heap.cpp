#include "diagnose/glibc_heap.h"

#include "base/text.h"

namespace inquest {
namespace {

constexpr std::uint64_t previous_in_use = 1, is_mapped = 2, flag_bits = 7, smallest_chunk = 32;
constexpr std::size_t cache_bins = 64;
constexpr std::uint64_t largest_cached_chunk = smallest_chunk + (cache_bins - 1) * 16;

/// The size field before `object`, with its flags, if it could be one.
std::optional<std::uint64_t> size_field(ProcessImage& image, Address object) {
  if (object % 16 != 0 || !image.is_writable(object - 8) || image.module_at(object) != nullptr) return std::nullopt;
  const std::uint64_t size = image.peek_word(object - 8).value_or(0) & ~flag_bits;
  if (size < smallest_chunk || size % 16 != 0 || size > image.mapping_at(object - 8)->end - (object - 16))
    return std::nullopt;
  return image.word(object - 8);
}

/// Since glibc 2.32, a singly linked free list stores each link mangled with the link's own address.
Address unmangle(Address object, std::uint64_t link) {
  return link ^ (object >> 12);
}

std::string list_marks(ProcessImage& image, const FreedBlock& block, std::uint64_t size) {
  const Address next = unmangle(block.object, block.first_word);
  if (size <= largest_cached_chunk && next == 0) {
    return fmt::format("its first word, {}, is its own address shifted by 12 bits, which ends a free list",
                       hex(block.first_word));
  }
  // A cache links to the next object; a fast bin, to the next chunk's header.
  for (const Address neighbour : {next, next + 16}) {
    const bool far_from_link = block.first_word != neighbour && image.mapping_at(block.first_word) == nullptr;
    const bool same_size = (size_field(image, neighbour).value_or(0) & ~flag_bits) == size;
    if (size <= largest_cached_chunk && same_size &&
        (far_from_link || block.first_word % 16 != 0 || image.peek_word(neighbour + 8) == block.second_word)) {
      image.word(neighbour + 8);
      return fmt::format("its first word, {}, is a mangled free-list link to the block of the same size at {}",
                         hex(block.first_word), hex(neighbour));
    }
  }
  const Address chunk = block.object - 16;
  if (image.peek_word(block.first_word + 24) == chunk && image.word(block.second_word + 16) == chunk) {
    image.word(block.first_word + 24);
    return "its first two words are links in one of malloc's bins, whose neighbours point back at it";
  }
  return {};
}

}  // namespace

std::optional<std::uint64_t> allocated_size(ProcessImage& image, Address object) {
  const auto field = size_field(image, object);
  if (!field) return std::nullopt;
  const std::uint64_t size = *field & ~flag_bits;
  if ((*field & is_mapped) != 0)
    return object % 4096 == 16 && size % 4096 == 0 ? std::optional(size - 16) : std::nullopt;
  if ((size_field(image, object + size).value_or(0) & previous_in_use) == 0) return std::nullopt;
  return size - 8;
}

std::optional<FreedBlock> as_freed_block(ProcessImage& image, Address object) {
  const auto field = size_field(image, object);
  const auto words = field ? image.value<std::array<std::uint64_t, 2>>(object) : std::nullopt;
  if (!field || !words) return std::nullopt;
  FreedBlock block{object, (*words)[0], (*words)[1]};
  block.marks = list_marks(image, block, *field & ~flag_bits);
  return block.marks.empty() ? std::nullopt : std::optional(block);
}

std::vector<Address> thread_cache_blocks(ProcessImage& image, const Registers& registers) {
  // The cache's pointer is not exported. It is the thread-local word that points at a block of exactly its size.
  struct Cache {
    std::array<std::uint16_t, cache_bins> counts;
    std::array<Address, cache_bins> heads;
  };
  constexpr std::uint64_t searched_tls = 8192;
  constexpr unsigned max_per_bin = 32;
  const Address thread = registers.or_zero(image.architecture().thread_pointer);
  std::vector<Address> blocks;
  for (Address slot = thread - 8; thread - slot <= searched_tls && blocks.empty(); slot -= 8) {
    const Address candidate = image.peek_word(slot).value_or(0);
    if (candidate % 16 != 0 || (image.peek_word(candidate - 8).value_or(0) & ~flag_bits) != sizeof(Cache) + 16)
      continue;
    image.word(slot);
    const auto cache = size_field(image, candidate) ? image.value<Cache>(candidate) : std::nullopt;
    for (std::size_t bin = 0; cache && bin < cache_bins; ++bin) {
      Address object = cache->heads[bin];
      for (unsigned i = 0; i < std::min<unsigned>(cache->counts[bin], max_per_bin); ++i) {
        if ((size_field(image, object).value_or(0) & ~flag_bits) != smallest_chunk + bin * 16) break;
        blocks.push_back(object);
        object = unmangle(object, image.word(object).value_or(0));
      }
    }
  }
  return blocks;
}

}  // namespace inquest
