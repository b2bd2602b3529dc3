#pragma once

#include <map>
#include <memory>

#include "dump/process_image.h"
#include "runtime/heap/allocator.h"

namespace inquest {

/// An allocator in a library of its own, which has no header on its blocks. A block is known to be free only if it is
/// in one of the lists that the thread's cache leads to.
class ListedAllocator : public Allocator {
 public:
  ListedAllocator(ProcessImage& image, const Module& module, const Registers& registers)
      : image_(image), module_(module), registers_(registers) {}

  bool is_own_frame(const Frame& frame) const override;
  std::optional<FreedBlock> freed_block(Address address) override;
  bool marks_freed_blocks() override { return false; }
  bool can_be_read() override { return !blocks().empty(); }

 protected:
  struct Entry {
    /// 0 if it is not known.
    std::uint64_t size = 0;
    /// The memory that shows it to be free, which a case keeps if the block matters.
    std::shared_ptr<const std::vector<Range>> evidence;
  };
  using Blocks = std::map<Address, Entry>;

  /// It must not record what it reads.
  virtual Blocks read_free_blocks() = 0;
  virtual bool links_free_blocks() const { return true; }

  /// The blocks of a list that is linked through their first words. Nothing unless it ends in null within `limit`.
  std::optional<std::vector<Address>> follow_list(Address head, std::size_t limit) const;
  /// Adds a list's blocks. `path` is the memory that leads to the list.
  void add_list(const std::vector<Address>& list, std::uint64_t size, std::vector<Range> path, Blocks& found) const;

  template <typename T>
  T peek(Address address) const {
    T value{};
    return image_.peek_dump(address, writable_bytes(value)) == ReadStatus::ok ? value : T{};
  }

  ProcessImage& image() const { return image_; }
  /// The words of the thread's static thread-local storage.
  std::vector<Address> thread_slots() const;

 private:
  const Blocks& blocks();

  ProcessImage& image_;
  const Module& module_;
  Registers registers_;
  std::optional<Blocks> blocks_;
};

/// The library whose name starts so, or else the program if it defines the symbol. These allocators are read only in
/// 64-bit processes.
const Module* find_allocator_module(ProcessImage& image, std::string_view library, const std::string& symbol);

std::unique_ptr<Allocator> detect_jemalloc(ProcessImage& image, const Registers& registers);
std::unique_ptr<Allocator> detect_mimalloc(ProcessImage& image, const Registers& registers);
std::unique_ptr<Allocator> detect_tcmalloc(ProcessImage& image, const Registers& registers);

}  // namespace inquest
