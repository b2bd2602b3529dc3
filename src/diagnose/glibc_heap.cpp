#include "diagnose/glibc_heap.h"

#include "base/text.h"

namespace inquest {
namespace {

constexpr std::uint64_t previous_in_use = 1, is_mapped = 2, flag_bits = 7;
constexpr std::size_t cache_bins = 64;

std::uint64_t word_size(const ProcessImage& image) {
  return image.architecture().pointer_size;
}

std::uint64_t chunk_size_of_bin(const ProcessImage& image, std::size_t bin) {
  return 4 * word_size(image) + bin * 16;
}

/// The size field before `object`, with its flags, if it could be one.
std::optional<std::uint64_t> size_field(ProcessImage& image, Address object) {
  const std::uint64_t word = word_size(image);
  if (object % 16 != 0 || !image.is_writable(object - word) || image.module_at(object) != nullptr) return std::nullopt;
  const std::uint64_t size = image.peek_word(object - word).value_or(0) & ~flag_bits;
  if (size < chunk_size_of_bin(image, 0) || size % 16 != 0 ||
      size > image.mapping_at(object - word)->end - (object - 2 * word))
    return std::nullopt;
  return image.word(object - word);
}

/// Since glibc 2.32, a singly linked free list stores each link mangled with the link's own address.
Address unmangle(Address object, std::uint64_t link) {
  return link ^ (object >> 12);
}

std::string list_marks(ProcessImage& image, const FreedBlock& block, std::uint64_t size) {
  const std::uint64_t word = word_size(image);
  const std::uint64_t largest_cached_chunk = chunk_size_of_bin(image, cache_bins - 1);
  const Address next = unmangle(block.object, block.first_word);
  if (size <= largest_cached_chunk && next == 0) {
    return fmt::format("its first word, {}, is its own address shifted by 12 bits, which ends a free list",
                       hex(block.first_word));
  }
  // A cache links to the next object; a fast bin, to the next chunk's header.
  for (const Address neighbour : {next, next + 2 * word}) {
    const bool far_from_link = block.first_word != neighbour && image.mapping_at(block.first_word) == nullptr;
    const bool same_size = (size_field(image, neighbour).value_or(0) & ~flag_bits) == size;
    if (size <= largest_cached_chunk && same_size &&
        (far_from_link || block.first_word % 16 != 0 || image.peek_word(neighbour + word) == block.second_word)) {
      image.word(neighbour + word);
      return fmt::format("its first word, {}, is a mangled free-list link to the block of the same size at {}",
                         hex(block.first_word), hex(neighbour));
    }
  }
  const Address chunk = block.object - 2 * word;
  if (image.peek_word(block.first_word + 3 * word) == chunk && image.word(block.second_word + 2 * word) == chunk) {
    image.word(block.first_word + 3 * word);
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
  return size - word_size(image);
}

std::optional<FreedBlock> as_freed_block(ProcessImage& image, Address object) {
  const auto field = size_field(image, object);
  const auto first = field ? image.word(object) : std::nullopt;
  const auto second = field ? image.word(object + word_size(image)) : std::nullopt;
  if (!field || !first || !second) return std::nullopt;
  FreedBlock block{object, *first, *second};
  block.marks = list_marks(image, block, *field & ~flag_bits);
  return block.marks.empty() ? std::nullopt : std::optional(block);
}

std::vector<Address> thread_cache_blocks(ProcessImage& image, const Registers& registers) {
  // The cache's pointer is not exported. It is the thread-local word that points at a block of exactly its size.
  // It holds a count for each bin, and then each bin's first block.
  using Counts = std::array<std::uint16_t, cache_bins>;
  const std::uint64_t word = word_size(image);
  constexpr std::uint64_t searched_tls = 8192;
  constexpr unsigned max_per_bin = 32;
  const Address thread = registers.or_zero(image.architecture().thread_pointer);
  std::vector<Address> blocks;
  for (std::uint64_t distance = word; distance <= searched_tls && blocks.empty(); distance += word) {
    const Address slot = image.architecture().is_x86() ? thread - distance : thread + distance;
    const Address candidate = image.peek_word(slot).value_or(0);
    if (candidate % 16 != 0 ||
        (image.peek_word(candidate - word).value_or(0) & ~flag_bits) != sizeof(Counts) + cache_bins * word + 16)
      continue;
    image.word(slot);
    const auto counts = size_field(image, candidate) ? image.value<Counts>(candidate) : std::nullopt;
    for (std::size_t bin = 0; counts && bin < cache_bins; ++bin) {
      Address object = image.word(candidate + sizeof(Counts) + bin * word).value_or(0);
      for (unsigned i = 0; i < std::min<unsigned>((*counts)[bin], max_per_bin); ++i) {
        if ((size_field(image, object).value_or(0) & ~flag_bits) != chunk_size_of_bin(image, bin)) break;
        blocks.push_back(object);
        object = unmangle(object, image.word(object).value_or(0));
      }
    }
  }
  return blocks;
}

}  // namespace inquest
