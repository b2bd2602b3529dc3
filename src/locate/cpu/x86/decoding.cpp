#include "locate/cpu/x86/decoding.h"

#include <algorithm>

#include "base/text.h"
#include "locate/cpu/x86/x86.h"

namespace inquest::locate_x86 {
namespace {

/// MSVC's x64 code indexes tables by their RVA, as in `[base + index*4 + table]`.
bool is_indexed_rva(const CodeImage& image, Address operand, std::uint64_t value) {
  const Range extent = image.layout.extent;
  if (!image.layout.uses_rvas || image.architecture.pointer_size != 8) return false;
  if (value < image.blocks.front().start - extent.start || value >= extent.size()) return false;
  // A ModR/M byte for SIB + disp32, then a SIB byte that has an index (Intel SDM, volume 2, section 2.1.5).
  const ByteView before = image.code_at(operand - 2);
  return before.size() > 1 && (before[0] & 0xc7) == 0x84 && (before[1] & 0x38) != 0x20;
}

/// Whether the displacement or immediate at `operand` is an address rather than a constant.
bool is_address(const CodeImage& image, Address operand, std::uint64_t value) {
  if (!image.linked) return image.is_placeholder(operand);
  if (image.layout.absolute_addresses.contains(value) || is_indexed_rva(image, operand, value)) return true;
  const std::optional<Address> got = got_base(image);
  if (!got) return false;
  // GOT offsets look like offsets into a structure or a frame, but those are nearly always small.
  const auto offset = static_cast<std::int32_t>(value);
  const bool computes_got = operand + offset - *got < 16;
  return computes_got || ((offset < -0x400 || offset > 0x400) && image.layout.extent.contains(*got + offset));
}

}  // namespace

std::optional<ZydisDecodedInstruction> decode_outline(unsigned pointer_size, ByteView code) {
  ZydisDecodedInstruction decoded;
  const ZyanStatus status =
      ZydisDecoderDecodeInstruction(&zydis_decoder(pointer_size), nullptr, code.data(), code.size(), &decoded);
  return ZYAN_SUCCESS(status) ? std::optional(decoded) : std::nullopt;
}

ListedInstruction X86::list_instruction(const CodeImage& image, Address address, Address shown) const {
  const ByteView code = image.code_at(address);
  ZydisInstruction decoded;
  if (!decoded.decode(image.architecture.pointer_size, code)) return {std::min<std::size_t>(code.size(), 1), ""};
  const std::string text = decoded.text(shown);
  return {decoded.info.length, text, contains(text, "nop") || text == "int3"};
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
  if (operand.is_relative) return true;
  return code.size() >= operand.size && is_address(image, at, ByteReader(code, "code").read_word(operand.size));
}

/// Decodes from the start of the routine. If that is unknown or far away, decoding starts a little before `wanted`,
/// because x86 disassembly resynchronises within a few instructions.
std::vector<Address> X86::instruction_starts(CodeImage& image, Range wanted) const {
  constexpr std::size_t resync_distance = 256;
  constexpr std::size_t max_walk = 16 << 10;
  std::vector<Address> starts;
  const CodeBlock* block = find_range(image.blocks, wanted.start);
  if (block == nullptr) return starts;
  const auto routine = image.routine_at(wanted.start);
  const bool is_near = routine && wanted.start - routine->start < max_walk;
  Address at = std::max(block->start, is_near ? routine->start : saturating_sub(wanted.start, resync_distance));
  while (at < std::min(wanted.end, block->end)) {
    const auto decoded = decode_outline(image.architecture.pointer_size, block->bytes.subspan(at - block->start));
    const Address next = at + (decoded ? decoded->length : 1);
    if (next > wanted.start) starts.push_back(at);
    at = next;
  }
  return starts;
}

std::vector<bool> X86::address_bytes(CodeImage& image, Range range, const std::vector<Address>& starts) const {
  std::vector<bool> mask = image.placeholder_bytes(range);
  for (const Address start : starts) {
    const auto decoded = decode_outline(image.architecture.pointer_size, image.code_at(start));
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

}  // namespace inquest::locate_x86
