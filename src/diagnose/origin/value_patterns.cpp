#include "diagnose/origin/value_patterns.h"

#include <algorithm>

#include "base/text.h"

namespace inquest {
namespace {

struct Poison {
  std::uint32_t word;
  std::string_view meaning;
};

constexpr auto poisons = std::to_array<Poison>({
    {0xdeadbeef, "which programs write to mark a pointer as dead"},
    {0xdeadc0de, "which programs write to mark a pointer as dead"},
    {0x5a5a5a5a, "which jemalloc's junk option writes over freed memory"},
    {0xa5a5a5a5, "which jemalloc's junk option writes over new memory"},
    {0xbebebebe, "which AddressSanitizer writes over new memory"},
    {0xaaaaaaaa, "which clang's -ftrivial-auto-var-init=pattern gives a variable that was never set"},
    {0xfefefefe, "which gcc's -ftrivial-auto-var-init=pattern gives a variable that was never set"},
    {0x7f7f7f7f, "which PostgreSQL's debug builds write over freed memory"},
    {0xe5e5e5e5, "which Firefox's allocator writes over freed memory"},
    {0xcdcdcdcd, "which the debug heaps of CPython and Microsoft's C library write over new memory"},
    {0xdddddddd, "which the debug heaps of CPython and Microsoft's C library write over freed memory"},
    {0xfdfdfdfd, "which the debug heaps of CPython and Microsoft's C library write beside each block"},
    {0xcccccccc, "which Microsoft's debug builds give a variable that was never set"},
    {0xbaadf00d, "which Windows' debug heap writes over new memory"},
    {0xfeeefeee, "which Windows' debug heap writes over freed memory"},
    {0xabababab, "which Windows' debug heap writes after each block"},
});

}  // namespace

std::string describe_pattern(std::uint64_t value, unsigned pointer_size) {
  // Code may have added the offset of a member.
  constexpr std::uint64_t max_offset = 256;
  for (const auto& [word, meaning] : poisons) {
    for (const std::uint64_t pattern : {std::uint64_t{word}, std::uint64_t{word} << 32 | word}) {
      if (value - pattern < max_offset)
        return fmt::format("The bad value {} the poison pattern {}, {}.", value == pattern ? "is" : "is just past",
                           hex(pattern), meaning);
    }
  }
  std::string_view bytes = as_text(writable_bytes(value).first(pointer_size));
  const bool is_one_byte = bytes.find_first_not_of(bytes[0]) == std::string_view::npos;
  while (bytes.ends_with('\0')) bytes.remove_suffix(1);
  // Four to six printable bytes are too often an address or a number by chance, unless all are letters.
  const bool is_text = bytes.size() >= 4 && std::ranges::all_of(bytes, [&](char c) {
                         return bytes.size() > 6 ? c >= ' ' && c <= '~' : is_letter(c);
                       });
  if (is_text)
    return fmt::format("The bad value is the text \"{}\": a string was written over the pointer, or was read as one.",
                       bytes);
  if (!is_one_byte || bytes.empty() || bytes[0] == '\xff') return {};
  return fmt::format("Every byte of the bad value is {:#04x}, as memset() or glibc's MALLOC_PERTURB_ would leave it.",
                     value & 0xff);
}

}  // namespace inquest
