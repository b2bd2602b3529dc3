#include <algorithm>

#include "arch/decoders/aarch64_decoder.h"
#include "base/text.h"
#include "locate/cpu/aarch64/aarch64.h"
#include "locate/cpu/aarch64/addresses.h"

namespace inquest::locate_aarch64 {

using aarch64::instruction_size;

bool Aarch64::is_instruction_boundary(Address address) const {
  return address % instruction_size == 0;
}

ListedInstruction Aarch64::list_instruction(const CodeImage& image, Address address, Address shown) const {
  const ByteView code = image.code_at(address);
  const std::string text = aarch64::disassemble(code, shown);
  return {std::min(code.size(), instruction_size), text, contains(text, "nop") || text.starts_with("udf")};
}

std::vector<Address> Aarch64::instruction_starts(CodeImage& image, Range wanted) const {
  std::vector<Address> starts;
  const CodeBlock* block = find_range(image.blocks, wanted.start);
  if (block == nullptr) return starts;
  const Address first = wanted.start - (wanted.start - block->start) % instruction_size;
  for (Address at = first; at < std::min(wanted.end, block->end); at += instruction_size) starts.push_back(at);
  return starts;
}

std::vector<bool> Aarch64::address_bytes(CodeImage& image, Range range, const std::vector<Address>& starts) const {
  std::vector<bool> mask = image.placeholder_bytes(range);
  for (const Address start : starts) {
    const aarch64::Word bits = address_bits(image, start);
    for (std::size_t i = 0; i < sizeof bits; ++i) {
      if ((bits >> 8 * i & 0xff) != 0 && range.contains(start + i)) mask[start + i - range.start] = true;
    }
  }
  return mask;
}

}  // namespace inquest::locate_aarch64
