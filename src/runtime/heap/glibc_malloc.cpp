// Every layout here is from glibc's malloc/malloc.c. A struct malloc_chunk is the words mchunk_prev_size, mchunk_size,
// fd and bk, and malloc returns the address of fd.

#include "runtime/heap/glibc_malloc.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "runtime/heap/glibc_free_lists.h"
#include "runtime/runtime_symbols.h"

namespace inquest {
namespace {

/// PREV_INUSE, IS_MMAPPED and SIZE_BITS: the flags in mchunk_size.
constexpr std::uint64_t prev_inuse = 1, is_mmapped = 2, size_flags = 7;
/// MALLOC_ALIGNMENT.
constexpr std::uint64_t alignment = 16;
/// TCACHE_MAX_BINS.
constexpr std::size_t tcache_bins = 64;
constexpr std::uint64_t page_size = 4096;

class GlibcMalloc final : public Allocator {
 public:
  GlibcMalloc(ProcessImage& image, const Registers& registers)
      : image_(image), registers_(registers), word_(image.architecture().pointer_size) {}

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
    return FreedBlock{
        address, (*field & ~size_flags) - word_, {{"first", *fd}, {"second", *bk, true}}, std::move(proof)};
  }

  std::vector<Address> recently_freed() override {
    // A plain link proves nothing unless the program also holds a pointer to its block.
    return marks_freed_blocks() ? blocks_in_tcache(image_, registers_, true) : std::vector<Address>();
  }

  /// Safe-linking came with glibc 2.32, as did this variable.
  bool marks_freed_blocks() override {
    if (!has_safe_linking_)
      has_safe_linking_ =
          !find_runtime_symbol(image_, "__malloc_hook") || find_runtime_symbol(image_, "__libc_single_threaded");
    return *has_safe_linking_;
  }

  std::uint64_t header_size() const override { return word_; }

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

  bool is_in_plain_list(Address address) {
    if (!in_plain_lists_) {
      in_plain_lists_ = blocks_in_tcache(image_, registers_, false);
      std::ranges::copy(blocks_in_fastbins(image_), std::back_inserter(*in_plain_lists_));
    }
    return std::ranges::count(*in_plain_lists_, address) > 0;
  }

  /// Says which free list the words `fd` and `bk` link the chunk into; empty if none.
  std::string free_list_proof(Address address, std::uint64_t fd, std::uint64_t bk, std::uint64_t size) {
    if (!marks_freed_blocks() && is_in_plain_list(address)) return "it is in the tcache or in a fastbin";
    const bool fits_tcache = marks_freed_blocks() && size <= chunk_size_of_bin(tcache_bins - 1);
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
  Registers registers_;
  std::uint64_t word_;
  std::optional<bool> has_safe_linking_;
  std::optional<std::vector<Address>> in_plain_lists_;
};

}  // namespace

std::unique_ptr<Allocator> detect_glibc_malloc(ProcessImage& image, const Registers& registers) {
  return image.process().system == System::gnu_linux ? std::make_unique<GlibcMalloc>(image, registers) : nullptr;
}

}  // namespace inquest
