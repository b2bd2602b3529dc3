#include "code/code_hash.h"

#include <algorithm>

#include "base/byte_finder.h"
#include "base/hash.h"
#include "base/text.h"
#include "code/cold_parts.h"
#include "code/constant_texts.h"

namespace inquest {
namespace {

/// A number that is not an address, or a part of one.
bool is_plain_number(const Instruction& instruction, const Operand& operand, const Registers& pages) {
  constexpr std::int64_t limit = 4096;
  const auto value = static_cast<std::int64_t>(operand.value);
  const bool completes_an_address =
      std::ranges::any_of(instruction.operands, [&](const Operand& other) { return pages.has(other.base); });
  return value > -limit && value < limit && !completes_an_address;
}

/// Tiny functions are often identical. This counts the copies that come before one.
std::size_t earlier_copies(ProcessImage& image, const FunctionCode& function) {
  constexpr std::uint64_t max_size = 128;
  const ProcessImage::Loaded loaded = image.binary_at(function.start);
  const Section* section =
      loaded.binary != nullptr ? find_range(loaded.binary->sections(), function.start - loaded.bias) : nullptr;
  const std::uint64_t offset = section != nullptr ? function.start - loaded.bias - section->start : 0;
  if (section == nullptr || function.size() > max_size || offset + function.size() > section->bytes.size()) return 0;
  const ByteFinder finder(section->bytes.subspan(offset, function.size()), section->bytes.first(offset));
  std::size_t copies = 0;
  for (auto at = finder.find(0); at; at = finder.find(*at + 1)) {
    const Address start = section->start + loaded.bias + *at;
    if (image.function_at(start) == Range{start, start + function.size()}) ++copies;
  }
  return copies;
}

}  // namespace

std::string hash_of_function(ProcessImage& image, const FrameCode& code, Address place) {
  constexpr std::size_t digits = 16;
  FunctionCode function = function_code(image, place);
  // A cold part is often no more than a call to abort, so its function's main part stands for it.
  if (is_cold_part(image, place) && code.entry != 0) function = function_code(image, code.entry);
  if (function.instructions.empty()) return {};

  std::string shape = std::to_string(earlier_copies(image, function));
  // The registers that hold an address, of which later instructions give the low bits.
  Registers pages;
  for (const Instruction& instruction : function.instructions) {
    if (instruction.operation == Operation::nop) continue;
    shape.append("\n").append(instruction.mnemonic);
    for (const Operand& operand : instruction.operands) {
      if (operand.kind == Operand::Kind::none) break;
      shape += fmt::format(" {},{},{}", operand.base, operand.index,
                           is_plain_number(instruction, operand, pages) ? operand.value : 0);
    }
    const Operand& source = instruction.operands[1];
    if (instruction.operands[0].kind == Operand::Kind::reg && instruction.operands[0].is_written) {
      const bool is_page = source.kind == Operand::Kind::immediate && image.module_at(source.value) != nullptr;
      pages.set(instruction.operands[0].base, is_page ? std::optional(source.value) : std::nullopt);
    }
  }
  // The path of a source file differs from one build folder to the next.
  for (const std::string& text : texts_in(image, {&function, 1})) shape.append("\n").append(base_name(text));
  return hash_in_hex(shape, digits);
}

}  // namespace inquest
