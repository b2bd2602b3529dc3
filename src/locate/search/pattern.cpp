#include "locate/search/pattern.h"

#include <algorithm>

namespace inquest {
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
      instruction.mnemonic == ZYDIS_MNEMONIC_LEA && (operand.always_moves || instruction.stack_width == 32);
  const bool is_constant_move = instruction.opcode == 0xc7 && instruction.raw.modrm.mod == 3;
  return is_lea || is_constant_move || (instruction.mnemonic == ZYDIS_MNEMONIC_CALL && has_prefix) ? operand.offset : 0;
}

/// `padded` is the snippet's bytes and then zeros, so that an instruction that is cut short still decodes.
std::optional<Reading> read_from(const Snippet& snippet, ByteView padded, std::size_t first, unsigned pointer_size,
                                 bool in_object) {
  const std::size_t size = snippet.bytes.size();
  const std::size_t focus = focus_of(snippet);
  Reading reading{{}, snippet.known, {0, size}};
  std::fill_n(reading.stable.begin(), first, false);
  bool after_end = false;
  for (std::size_t at = first; at < size;) {
    const auto decoded = decode_outline(pointer_size, padded.subspan(at));
    const std::size_t next = at + (decoded ? decoded->length : 1);
    if (snippet.marked && at < focus && next > focus && snippet.instructions.empty() && first < focus)
      return std::nullopt;
    reading.starts.push_back(at);
    after_end = after_end && decoded && is_padding(*decoded);
    if (decoded) {
      for (const WideOperand& operand : wide_operands(*decoded)) {
        const std::size_t from = at + operand.offset - (in_object ? relaxed_opcode_size(*decoded, operand) : 0);
        for (std::size_t i = from; i < std::min(size, at + operand.offset + operand.size); ++i)
          reading.stable[i] = false;
      }
      const auto following = decode_outline(pointer_size, padded.subspan(next));
      after_end = after_end || may_end_routine(*decoded, following && is_padding(*following));
    }
    if (after_end && next <= focus) reading.core.start = next;
    if (after_end && next > focus) reading.core.end = std::min<Address>(reading.core.end, next);
    at = next;
  }
  return reading;
}

}  // namespace

std::vector<Reading> readings_of(const Snippet& snippet, unsigned pointer_size, bool in_object) {
  Bytes padded = snippet.bytes;
  padded.resize(padded.size() + 2 * longest_instruction);
  // Passing over much of a short snippet would leave nothing to search for.
  const std::size_t last_first =
      snippet.instructions.empty() ? std::min(longest_instruction - 1, snippet.bytes.size() / 3) : 0;
  std::vector<Reading> readings;
  for (std::size_t first = 0; first <= last_first; ++first) {
    if (auto reading = read_from(snippet, padded, first, pointer_size, in_object))
      readings.push_back(std::move(*reading));
  }
  return readings;
}

Range longest_run(const std::vector<bool>& flags, Range part) {
  Range best;
  for (Range run{part.start, part.start}; run.end < part.end;) {
    if (!flags[run.end++]) run.start = run.end;
    if (run.size() > best.size()) best = run;
  }
  return best;
}

}  // namespace inquest
