#include "runtime/heap/unread_allocator.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace inquest {
namespace {

class UnreadAllocator final : public Allocator {
 public:
  explicit UnreadAllocator(std::string_view library) : name_(fmt::format("the allocator in {}", library)) {}

  std::string_view name() const override { return name_; }
  bool marks_freed_blocks() override { return false; }
  bool can_be_read() override { return false; }

 private:
  std::string name_;
};

}  // namespace

std::unique_ptr<Allocator> detect_unread_allocator(ProcessImage& image, const Registers& /*registers*/) {
  constexpr auto libraries =
      std::to_array<std::string_view>({"ld-musl*", "libc.musl*", "libhoard*", "libsnmalloc*", "*scudo*",
                                       "libtbbmalloc_proxy*", "librpmalloc*", "libhardened_malloc*"});
  for (const Module& module : image.process().modules) {
    const std::string_view name = base_name(module.path);
    if (std::ranges::any_of(libraries, [&](std::string_view pattern) { return matches_wildcards(pattern, name); }))
      return std::make_unique<UnreadAllocator>(name);
  }
  return nullptr;
}

}  // namespace inquest
