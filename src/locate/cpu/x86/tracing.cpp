#include <algorithm>

#include "arch/x86_32.h"
#include "arch/x86_64.h"
#include "base/text.h"
#include "locate/cpu/x86/effects.h"
#include "locate/cpu/x86/pattern.h"
#include "locate/cpu/x86/x86.h"
#include "locate/snippet/target_name.h"

namespace inquest::locate_x86 {
namespace {

/// Code that is not position-independent holds addresses as plain numbers.
template <typename Test>
void mark_addresses(PlainInstruction& instruction, const Test& is_address) {
  for (PlainOperand& operand : std::span(instruction.operands).first(instruction.operand_count))
    operand.is_address = operand.is_address || (operand.kind != PlainOperand::reg && is_address(operand));
}

void mark_addresses(PlainInstruction& instruction, const CodeImage& image, Range extent) {
  constexpr std::size_t address_size = 4;
  if (extent.size() <= address_size) return;
  if (image.linked) {
    const std::optional<Address> got = got_base(image);
    return mark_addresses(instruction, [&](const PlainOperand& operand) {
      const bool is_from_got = got && std::abs(operand.value) > 0x400 && operand.kind == PlainOperand::memory &&
                               image.layout.extent.contains(*got + operand.value);
      return is_from_got || image.layout.absolute_addresses.contains(operand.value);
    });
  }
  // An immediate ends its instruction, and a displacement comes just before it.
  const bool ends_in_address = image.is_placeholder(extent.end - 1);
  const bool has_number = std::ranges::count(instruction.operands, PlainOperand::number, &PlainOperand::kind) > 0;
  mark_addresses(instruction, [&](const PlainOperand& operand) {
    if (operand.kind == PlainOperand::number || !has_number) return ends_in_address;
    return !ends_in_address && image.is_placeholder(extent.end - 5);
  });
}

void trace_pasted(PlainInstruction instruction, Range extent, const Snippet& snippet, std::string_view text,
                  DataFlow& flow) {
  // A paste does not say where its program lies, so a large number near the code is taken for an address.
  constexpr Address lowest = 1 << 20, max_distance = 64 << 20;
  const Address code = snippet.address.value_or(0);
  mark_addresses(instruction, [&](const PlainOperand& operand) {
    return code >= lowest && static_cast<Address>(operand.value) >= lowest &&
           Range{saturating_sub(code, max_distance), code + max_distance}.contains(operand.value);
  });
  std::optional<Address> target = instruction.target;
  for (const PlainOperand& operand : instruction.operands) {
    if (operand.is_address) target = operand.value;
  }
  const auto known = target ? snippet.names.find(*target) : snippet.names.end();
  trace_instruction(instruction, extent, hash_of_name(known != snippet.names.end() ? known->second : target_name(text)),
                    flow);
}

}  // namespace

void X86::trace_code(CodeImage& image, Range range, DataFlow& flow) const {
  const ZydisDecoder& decoder = zydis_decoder(image.architecture.pointer_size);
  const ByteView code = image.code_at(range.start);
  for (std::size_t at = 0; at < std::min(code.size(), range.size());) {
    // Linkers pad with zeros.
    const bool is_padding = code[at] == 0 && (at + 1 == code.size() || code[at + 1] == 0 ||
                                              (at > 0 && code[at - 1] == 0 && flow.has_ended_block()));
    auto decoded = is_padding ? std::nullopt : decode_plain(decoder, code.subspan(at), range.start + at);
    const Range extent{range.start + at, range.start + at + (decoded ? decoded->second : 1)};
    at += extent.size();
    if (!decoded) continue;
    mark_addresses(decoded->first, image, extent);
    trace_instruction(decoded->first, extent, 0, flow);
  }
}

std::vector<std::string> X86::trace_paste(const Snippet& snippet, DataFlow& flow) const {
  const unsigned pointer_size = flow.architecture().pointer_size;
  const Address origin = snippet.address.value_or(0);
  std::map<std::size_t, const PastedInstruction*> by_offset;
  std::size_t next = 0;
  for (const PastedInstruction& pasted : snippet.instructions) {
    by_offset[next] = &pasted;
    next += std::max<std::size_t>(pasted.length, 1);
  }
  std::vector<std::string> texts;
  const auto add = [&](const PlainInstruction& instruction, Range offsets, const std::string& text) {
    trace_pasted(instruction, {origin + offsets.start, origin + offsets.end}, snippet, text, flow);
    texts.resize(flow.trace().instructions.size(), text);
  };
  if (snippet.bytes.empty()) {
    for (const auto& [offset, pasted] : by_offset) {
      if (const auto instruction = parse_plain(pasted->text))
        add(*instruction, {offset, offset + std::max<std::size_t>(pasted->length, 1)}, pasted->text);
    }
    return texts;
  }
  const std::vector<Decoding> decodings = possible_decodings(snippet, pointer_size, false);
  for (const std::size_t offset : decodings.empty() ? std::vector<std::size_t>() : decodings.front().starts) {
    const ByteView code = ByteView(snippet.bytes).subspan(offset);
    const auto decoded = decode_plain(zydis_decoder(pointer_size), code, origin + offset);
    const auto known = snippet.known.begin() + static_cast<std::ptrdiff_t>(offset);
    if (!decoded || !std::all_of(known, known + static_cast<std::ptrdiff_t>(decoded->second), std::identity()))
      continue;
    const auto pasted = by_offset.find(offset);
    add(decoded->first, {offset, offset + decoded->second},
        pasted != by_offset.end() ? pasted->second->text : flow.architecture().disassemble(code, origin + offset));
  }
  return texts;
}

const Architecture* X86::guess_architecture(const Snippet& snippet) const {
  constexpr std::uint8_t wide_prefix = 0x48;
  const auto names_wide_register = [](const PastedInstruction& instruction) {
    const std::string text = to_lower(instruction.text);
    return std::ranges::any_of(split_words("rax rbx rcx rdx rsi rdi rbp rsp rip r8 r9 r1"),
                               [&](std::string_view name) { return contains(text, name); });
  };
  const bool is_wide = snippet.address > UINT32_MAX || std::ranges::count(snippet.bytes, wide_prefix) > 1 ||
                       std::ranges::any_of(snippet.instructions, names_wide_register);
  return is_wide ? &x86_64::architecture : &x86_32::architecture;
}

}  // namespace inquest::locate_x86
