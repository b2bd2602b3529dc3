#include "locate/cpu/x86/pattern.h"

#include <algorithm>

#include "arch/instruction.h"
#include "locate/search/byte_matching.h"

namespace inquest::locate_x86 {
namespace {

bool is_padding(const ZydisDecodedInstruction& instruction) {
  return instruction.mnemonic == ZYDIS_MNEMONIC_NOP || instruction.mnemonic == ZYDIS_MNEMONIC_INT3;
}

/// A call ends a routine when its target does not return.
bool may_end_routine(const ZydisDecodedInstruction& instruction, bool before_padding) {
  const ZydisMnemonic mnemonic = instruction.mnemonic;
  return mnemonic == ZYDIS_MNEMONIC_RET || mnemonic == ZYDIS_MNEMONIC_JMP || mnemonic == ZYDIS_MNEMONIC_INT3 ||
         mnemonic == ZYDIS_MNEMONIC_UD2 || (mnemonic == ZYDIS_MNEMONIC_CALL && before_padding);
}

/// How many opcode bytes before a wide operand the linker may have written when it relaxed a use of the GOT.
std::size_t relaxed_opcode_size(const ZydisDecodedInstruction& instruction, const WideOperand& operand) {
  const bool has_prefix = (instruction.attributes & ZYDIS_ATTRIB_HAS_ADDRESSSIZE) != 0;
  const bool is_lea =
      instruction.mnemonic == ZYDIS_MNEMONIC_LEA && (operand.is_relative || instruction.stack_width == 32);
  const bool is_constant_move = instruction.opcode == 0xc7 && instruction.raw.modrm.mod == 3;
  return is_lea || is_constant_move || (instruction.mnemonic == ZYDIS_MNEMONIC_CALL && has_prefix) ? operand.offset : 0;
}

/// `padded` is the snippet's bytes followed by zeros, so that a truncated last instruction still decodes.
std::optional<Decoding> decode_from(const Snippet& snippet, ByteView padded, std::size_t first, unsigned pointer_size,
                                    bool in_object) {
  const std::size_t size = snippet.bytes.size();
  const std::size_t focus = focus_of(snippet);
  Decoding decoding{{}, snippet.known, {0, size}};
  std::fill_n(decoding.stable.begin(), first, false);
  bool after_end = false;
  for (std::size_t at = first; at < size;) {
    const auto decoded = decode_outline(pointer_size, padded.subspan(at));
    const std::size_t next = at + (decoded ? decoded->length : 1);
    if (snippet.marked && at < focus && next > focus && snippet.instructions.empty() && first < focus)
      return std::nullopt;
    decoding.starts.push_back(at);
    after_end = after_end && decoded && is_padding(*decoded);
    if (decoded) {
      for (const WideOperand& operand : wide_operands(*decoded)) {
        const std::size_t from = at + operand.offset - (in_object ? relaxed_opcode_size(*decoded, operand) : 0);
        for (std::size_t i = from; i < std::min(size, at + operand.offset + operand.size); ++i)
          decoding.stable[i] = false;
      }
      const auto following = decode_outline(pointer_size, padded.subspan(next));
      after_end = after_end || may_end_routine(*decoded, following && is_padding(*following));
    }
    if (after_end && next <= focus) decoding.core.start = next;
    if (after_end && next > focus) decoding.core.end = std::min<Address>(decoding.core.end, next);
    at = next;
  }
  return decoding;
}

}  // namespace

std::vector<Decoding> possible_decodings(const Snippet& snippet, unsigned pointer_size, bool in_object) {
  Bytes padded = snippet.bytes;
  padded.resize(padded.size() + 2 * max_instruction_length);
  // Skipping much of a short snippet would leave nothing to search for.
  const std::size_t last_first =
      snippet.instructions.empty() ? std::min(max_instruction_length - 1, snippet.bytes.size() / 3) : 0;
  std::vector<Decoding> decodings;
  for (std::size_t first = 0; first <= last_first; ++first) {
    if (auto decoding = decode_from(snippet, padded, first, pointer_size, in_object))
      decodings.push_back(std::move(*decoding));
  }
  return decodings;
}

}  // namespace inquest::locate_x86
