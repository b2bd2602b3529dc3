#include "locate/search/decoding.h"

#include <algorithm>

#include "arch/aarch64_decoder.h"
#include "locate/search/aarch64_addresses.h"

namespace inquest {

std::optional<ZydisDecodedInstruction> decode_outline(unsigned pointer_size, ByteView code) {
  ZydisDecodedInstruction decoded;
  const ZyanStatus status =
      ZydisDecoderDecodeInstruction(&zydis_decoder(pointer_size), nullptr, code.data(), code.size(), &decoded);
  return ZYAN_SUCCESS(status) ? std::optional(decoded) : std::nullopt;
}

ListedInstruction list_instruction(const CodeImage& image, Address address, Address shown) {
  const ByteView code = image.code_at(address);
  if (image.is_aarch64) return {std::min(code.size(), aarch64::instruction_size), aarch64::disassemble(code, shown)};
  ZydisInstruction decoded;
  if (!decoded.decode(image.pointer_size, code)) return {std::min<std::size_t>(code.size(), 1), ""};
  return {decoded.info.length, decoded.text(shown)};
}

std::vector<WideOperand> wide_operands(const ZydisDecodedInstruction& instruction) {
  std::vector<WideOperand> operands;
  const auto& raw = instruction.raw;
  if (raw.disp.size >= 32) {
    const bool is_thread_local =
        (instruction.attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS)) != 0 &&
        raw.disp.value < 0;
    const bool is_relative =
        instruction.machine_mode == ZYDIS_MACHINE_MODE_LONG_64 && raw.modrm.mod == 0 && raw.modrm.rm == 5;
    operands.push_back({raw.disp.offset, raw.disp.size / 8U, is_relative || is_thread_local});
  }
  if (const auto& immediate = raw.imm[0]; immediate.size >= 32) {
    const bool is_relative = immediate.is_relative != 0;
    operands.push_back(
        {immediate.offset, immediate.size / 8U, is_relative, !is_relative && immediate.value.u < 0x1000});
  }
  return operands;
}

bool holds_address(const CodeImage& image, Address start, const WideOperand& operand) {
  const Address at = start + operand.offset;
  const ByteView code = image.code_at(at);
  if (operand.always_moves) return true;
  return code.size() >= operand.size && image.is_address(at, ByteReader(code, "code").read_word(operand.size));
}

std::vector<Address> instruction_starts(CodeImage& image, Range wanted) {
  constexpr std::size_t run_up = 256;
  constexpr std::size_t longest_walk = 16 << 10;
  std::vector<Address> starts;
  const CodeBlock* block = find_range(image.blocks, wanted.start);
  if (block == nullptr) return starts;
  if (image.is_aarch64) {
    const Address first = wanted.start - (wanted.start - block->start) % aarch64::instruction_size;
    for (Address at = first; at < std::min(wanted.end, block->end); at += aarch64::instruction_size)
      starts.push_back(at);
    return starts;
  }
  const auto routine = image.routine_at(wanted.start);
  const bool is_near = routine && wanted.start - routine->start < longest_walk;
  Address at = std::max(block->start, is_near ? routine->start : saturating_sub(wanted.start, run_up));
  while (at < std::min(wanted.end, block->end)) {
    const auto decoded = decode_outline(image.pointer_size, block->bytes.subspan(at - block->start));
    const Address next = at + (decoded ? decoded->length : 1);
    if (next > wanted.start) starts.push_back(at);
    at = next;
  }
  return starts;
}

std::vector<bool> address_bytes(CodeImage& image, Range range, const std::vector<Address>& starts) {
  std::vector<bool> mask(range.size());
  for (std::size_t i = 0; i < mask.size(); ++i) mask[i] = image.is_placeholder(range.start + i);
  for (const Address start : starts) {
    const aarch64::Word bits = image.is_aarch64 ? address_bits(image, start) : 0;
    for (std::size_t i = 0; i < sizeof bits; ++i) {
      if ((bits >> 8 * i & 0xff) != 0 && range.contains(start + i)) mask[start + i - range.start] = true;
    }
    const auto decoded = image.is_aarch64 ? std::nullopt : decode_outline(image.pointer_size, image.code_at(start));
    if (!decoded) continue;
    for (const WideOperand& operand : wide_operands(*decoded)) {
      if (!holds_address(image, start, operand)) continue;
      for (Address byte = start + operand.offset; byte < start + operand.offset + operand.size; ++byte) {
        if (range.contains(byte)) mask[byte - range.start] = true;
      }
    }
  }
  return mask;
}

}  // namespace inquest
