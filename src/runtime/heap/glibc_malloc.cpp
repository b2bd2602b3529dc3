// Every layout here is from glibc's malloc/malloc.c. A struct malloc_chunk is the words mchunk_prev_size, mchunk_size,
// fd and bk, and malloc returns the address of fd.

#include "runtime/heap/glibc_malloc.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace inquest {
namespace {

/// PREV_INUSE, IS_MMAPPED and SIZE_BITS: the flags in mchunk_size.
constexpr std::uint64_t prev_inuse = 1, is_mmapped = 2, size_flags = 7;
/// MALLOC_ALIGNMENT.
constexpr std::uint64_t alignment = 16;
/// TCACHE_MAX_BINS.
constexpr std::size_t tcache_bins = 64;
constexpr std::uint64_t page_size = 4096;

/// Undoes safe-linking (PROTECT_PTR, since glibc 2.32), which XORs each tcache or fastbin link with the page number of
/// the link's own address.
Address reveal_link(Address location, std::uint64_t link) {
  return link ^ (location >> 12);
}

class GlibcMalloc final : public Allocator {
 public:
  explicit GlibcMalloc(ProcessImage& image) : image_(image), word_(image.architecture().pointer_size) {}

  std::string_view name() const override { return "glibc malloc"; }

  /// The messages of malloc_printerr and of malloc's assertions.
  bool is_own_message(std::string_view message) const override {
    constexpr auto prefixes = std::to_array<std::string_view>(
        {"malloc(", "malloc_consolidate(", "free(", "realloc(", "double free", "corrupted ", "munmap_chunk(",
         "mremap_chunk(", "invalid fastbin", "invalid chunk", "tcache_thread_shutdown(", "int_mallinfo(",
         "break adjusted", "Fatal glibc error: malloc", "*** Error in `"});
    return contains(message, ": malloc.c:") ||
           std::ranges::any_of(prefixes, [&](std::string_view prefix) { return message.starts_with(prefix); });
  }

  /// A chunk in the tcache or a fastbin is still marked as in use, so it counts as allocated.
  std::optional<Address> allocated_block(Address address, std::uint64_t max_offset) override {
    for (Address block = address & ~(alignment - 1); address - block <= max_offset; block -= alignment) {
      if (usable_size(block).value_or(0) > address - block) return block;
    }
    return std::nullopt;
  }

  std::optional<FreedBlock> freed_block(Address address) override {
    const auto field = size_field(address);
    const auto fd = field ? image_.word(address) : std::nullopt;
    const auto bk = field ? image_.word(address + word_) : std::nullopt;
    if (!field || !fd || !bk) return std::nullopt;
    std::string proof = free_list_proof(address, *fd, *bk, *field & ~size_flags);
    if (proof.empty()) return std::nullopt;
    // In the tcache the second word is tcache_entry::key, which is the same for every entry.
    return FreedBlock{address, {{"first", *fd}, {"second", *bk, true}}, std::move(proof)};
  }

  /// The `tcache` pointer is not exported. It is the thread-local word that points at a chunk of exactly the size of
  /// struct tcache_perthread_struct: a 16-bit count for each bin (glibc 2.30 to 2.41), then each bin's first entry.
  std::vector<Address> recently_freed(const Registers& registers) override {
    using Counts = std::array<std::uint16_t, tcache_bins>;
    constexpr std::uint64_t max_searched_tls = 8192;
    constexpr unsigned max_per_bin = 32;
    const std::uint64_t tcache_chunk_size = sizeof(Counts) + tcache_bins * word_ + alignment;
    const Architecture& architecture = image_.architecture();
    const Address thread = registers.or_zero(architecture.thread_pointer);

    std::vector<Address> blocks;
    for (std::uint64_t distance = word_; distance <= max_searched_tls && blocks.empty(); distance += word_) {
      const Address slot =
          architecture.tls_variant == TlsVariant::below_thread_pointer ? thread - distance : thread + distance;
      const Address tcache = image_.peek_word(slot).value_or(0);
      if (tcache % alignment != 0 || (image_.peek_word(tcache - word_).value_or(0) & ~size_flags) != tcache_chunk_size)
        continue;
      image_.word(slot);
      const auto counts = size_field(tcache) ? image_.value<Counts>(tcache) : std::nullopt;
      for (std::size_t bin = 0; counts && bin < tcache_bins; ++bin) {
        Address entry = image_.word(tcache + sizeof(Counts) + bin * word_).value_or(0);
        for (unsigned i = 0; i < std::min<unsigned>((*counts)[bin], max_per_bin); ++i) {
          if ((size_field(entry).value_or(0) & ~size_flags) != chunk_size_of_bin(bin)) break;
          blocks.push_back(entry);
          entry = reveal_link(entry, image_.word(entry).value_or(0));
        }
      }
    }
    return blocks;
  }

  /// The smallest safe-linked value is a null link at the lowest address that a heap has, 0x200000.
  std::uint64_t min_link_value() const override { return reveal_link(0x200000, 0); }

 private:
  std::uint64_t chunk_size_of_bin(std::size_t bin) const { return 4 * word_ + bin * alignment; }

  /// mchunk_size with its flags, if the word before `address` is a plausible size.
  std::optional<std::uint64_t> size_field(Address address) {
    if (address % alignment != 0 || !image_.is_writable(address - word_) || image_.module_at(address) != nullptr)
      return std::nullopt;
    const std::uint64_t size = image_.peek_word(address - word_).value_or(0) & ~size_flags;
    const Address chunk = address - 2 * word_;
    if (size < chunk_size_of_bin(0) || size % alignment != 0 || size > image_.mapping_at(address - word_)->end - chunk)
      return std::nullopt;
    return image_.word(address - word_);
  }

  /// Returns nothing unless the chunk is in use, which the PREV_INUSE flag of the next chunk shows.
  std::optional<std::uint64_t> usable_size(Address address) {
    const auto field = size_field(address);
    if (!field) return std::nullopt;
    const std::uint64_t size = *field & ~size_flags;
    if ((*field & is_mmapped) != 0) {
      return address % page_size == alignment && size % page_size == 0 ? std::optional(size - alignment) : std::nullopt;
    }
    if ((size_field(address + size).value_or(0) & prev_inuse) == 0) return std::nullopt;
    return size - word_;
  }

  /// Says which free list the words `fd` and `bk` link the chunk into; empty if none.
  std::string free_list_proof(Address address, std::uint64_t fd, std::uint64_t bk, std::uint64_t size) {
    const bool fits_tcache = size <= chunk_size_of_bin(tcache_bins - 1);
    const Address next = reveal_link(address, fd);
    if (fits_tcache && next == 0) {
      return fmt::format(
          "its first word, {}, is its own address shifted by 12 bits, which is how safe-linking ends a "
          "tcache or fastbin list",
          hex(fd));
    }
    // A tcache link points at the next block, and a fastbin link at the next block's chunk header.
    for (const Address neighbour : {next, next + 2 * word_}) {
      const bool is_not_a_plain_pointer = fd != neighbour && image_.mapping_at(fd) == nullptr;
      const bool same_size = (size_field(neighbour).value_or(0) & ~size_flags) == size;
      if (fits_tcache && same_size &&
          (is_not_a_plain_pointer || fd % alignment != 0 || image_.peek_word(neighbour + word_) == bk)) {
        image_.word(neighbour + word_);
        return fmt::format(
            "its first word, {}, is a safe-linked tcache or fastbin link to the block of the same size at {}", hex(fd),
            hex(neighbour));
      }
    }
    // The other bins are doubly linked: fd->bk and bk->fd both point at the chunk.
    const Address chunk = address - 2 * word_;
    if (image_.peek_word(fd + 3 * word_) == chunk && image_.word(bk + 2 * word_) == chunk) {
      image_.word(fd + 3 * word_);
      return "its first two words are the fd and bk links of one of malloc's bins, and its neighbours point back at it";
    }
    return {};
  }

  ProcessImage& image_;
  std::uint64_t word_;
};

}  // namespace

std::unique_ptr<Allocator> detect_glibc_malloc(ProcessImage& image) {
  return image.process().system == System::gnu_linux ? std::make_unique<GlibcMalloc>(image) : nullptr;
}

}  // namespace inquest
