#include <algorithm>
#include <cstring>

#include "locate/cpu/x86/decoding.h"
#include "locate/cpu/x86/x86.h"

namespace inquest::locate_x86 {
namespace {

namespace opcodes {
constexpr std::uint8_t call = 0xe8, jump = 0xe9, short_jump = 0xeb, indirect = 0xff, lea = 0x8d, load = 0x8b,
                       add_byte = 0x83;
}

/// Whether an opcode that ends in these two bytes takes a 32-bit distance.
constexpr bool is_direct_branch(std::uint8_t before, std::uint8_t last) {
  return last == opcodes::call || last == opcodes::jump || (before == 0x0f && (last & 0xf0) == 0x80);
}

/// What the opcode before a 32-bit operand does with it. FF /2 is an indirect call, and FF /4 an indirect jump.
Reference::Kind use_of_operand(ByteView code, std::size_t operand) {
  const std::uint8_t last = operand > 0 ? code[operand - 1] : 0;
  const std::uint8_t before = operand > 1 ? code[operand - 2] : 0;
  if (is_direct_branch(before, last)) return last == opcodes::call ? Reference::call : Reference::jump;
  const int operation = before == opcodes::indirect ? last >> 3 & 7 : 0;
  return operation == 2 ? Reference::call : operation == 4 ? Reference::jump : Reference::address;
}

/// Tests every byte offset without decoding, so some results are false. `referring_instruction` checks them later.
void scan_block(const CodeImage& image, const CodeBlock& block, const std::vector<Address>& slots,
                std::vector<Reference>& found) {
  const Range code{image.blocks.front().start, image.blocks.back().end};
  const Range absolute_addresses = image.layout.absolute_addresses;
  const std::optional<Address> got = got_base(image);
  const bool is_64_bit = image.architecture.pointer_size == 8;
  const auto is_slot = [&](Address target) { return std::binary_search(slots.begin(), slots.end(), target); };
  const std::uint8_t* bytes = block.bytes.data();
  for (std::size_t at = 1; at + 4 <= block.bytes.size(); ++at) {
    std::int32_t operand = 0;
    std::memcpy(&operand, bytes + at, sizeof operand);
    const Address site = block.start + at;
    const Address relative = site + 4 + operand;
    const Address absolute = static_cast<std::uint32_t>(operand);
    const std::uint8_t last = bytes[at - 1];
    const std::uint8_t before = at > 1 ? bytes[at - 2] : 0;
    if (is_direct_branch(before, last) && code.contains(relative)) {
      found.push_back({site, relative, use_of_operand(block.bytes, at)});
    } else if (absolute_addresses.contains(absolute) && code.contains(absolute)) {
      found.push_back({site, absolute, Reference::address});
    } else if (before == opcodes::lea || before == opcodes::load || before == opcodes::indirect) {
      // `last` is a ModR/M byte (Intel SDM, volume 2, section 2.1.5).
      const bool has_no_base = (last & 0xc7) == 0x05;
      const bool from_got = got && (last & 0xc0) == 0x80;
      if (!has_no_base && !from_got) continue;
      const Address target = from_got ? *got + operand : is_64_bit ? relative : absolute;
      if (before == opcodes::lea ? code.contains(target) : is_slot(target)) {
        found.push_back({site, target, use_of_operand(block.bytes, at)});
      }
    }
  }
}

}  // namespace

void X86::add_linked_references(const CodeImage& image, const std::vector<Address>& slots,
                                std::vector<Reference>& found) const {
  for (const CodeBlock& block : image.blocks) scan_block(image, block, slots, found);
}

std::vector<Address> X86::possible_uses_of(const CodeImage& image, Range data) const {
  const Address base = got_base(image).value_or(0);
  const bool is_absolute = base != 0 || image.layout.absolute_addresses.contains(data.start);
  std::vector<Address> found;
  for (const CodeBlock& block : image.blocks) {
    for (std::size_t at = 1; at + 4 <= block.bytes.size(); ++at) {
      std::int32_t operand = 0;
      std::memcpy(&operand, block.bytes.data() + at, sizeof operand);
      const Address site = block.start + at;
      if (data.contains(site + 4 + operand) ||
          (is_absolute && (data.contains(operand) || data.contains(base + operand))))
        found.push_back(site);
    }
  }
  return found;
}

void X86::add_short_jumps(const CodeImage& image, Range targets, std::vector<Reference>& found) const {
  const CodeBlock* block = find_range(image.blocks, targets.start);
  if (block == nullptr) return;
  const Address end = std::min(block->end, targets.end + 128);
  for (Address site = std::max(block->start + 1, saturating_sub(targets.start, 128)); site < end; ++site) {
    const std::uint8_t opcode = block->bytes[site - block->start - 1];
    const Address target = site + 1 + static_cast<std::int8_t>(block->bytes[site - block->start]);
    if ((opcode == opcodes::short_jump || (opcode & 0xf0) == 0x70) && targets.contains(target)) {
      found.push_back({site, target, Reference::jump});
    }
  }
}

void X86::add_resolved_references(const CodeImage& image, const std::vector<Range>& routines,
                                  std::vector<Reference>& found) const {
  ZydisDecodedInstruction decoded;
  Address at = 0;
  for (const Range routine : routines) {
    for (at = std::max(at, routine.start); at < routine.end; at += decoded.length) {
      const ByteView code = image.code_at(at);
      if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&zydis_decoder(image.architecture.pointer_size), nullptr,
                                                      code.data(), code.size(), &decoded)))
        break;
      if ((decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) == 0) continue;
      const bool is_branch = decoded.raw.imm[0].is_relative != 0;
      const Address site = at + (is_branch ? decoded.raw.imm[0].offset : decoded.raw.disp.offset);
      const Address target = at + decoded.length + (is_branch ? decoded.raw.imm[0].value.s : decoded.raw.disp.value);
      const auto branch = decoded.mnemonic == ZYDIS_MNEMONIC_CALL ? Reference::call : Reference::jump;
      if (!image.is_placeholder(site)) found.push_back({site, target, is_branch ? branch : Reference::address});
    }
  }
}

std::optional<Address> X86::referring_instruction(CodeImage& image, Address site) const {
  const std::vector<Address> starts = instruction_starts(image, {site, site + 1});
  const auto decoded =
      starts.empty() ? std::nullopt : decode_outline(image.architecture.pointer_size, image.code_at(starts[0]));
  if (!decoded || site == starts[0]) return std::nullopt;
  const auto& raw = decoded->raw;
  const bool is_immediate =
      site == starts[0] + raw.imm[0].offset && (raw.imm[0].is_relative != 0 || raw.imm[0].size >= 32);
  const bool is_displacement = site == starts[0] + raw.disp.offset && raw.disp.size >= 32;
  return is_immediate || is_displacement ? std::optional(starts[0]) : std::nullopt;
}

Address X86::stub_entry(const CodeImage& image, Address jump) const {
  // The first three of the four bytes of endbr32 and endbr64.
  constexpr std::string_view branch_marker = "\xf3\x0f\x1e";
  return as_text(image.code_at(jump - 4)).starts_with(branch_marker) ? jump - 4 : jump;
}

std::optional<Address> X86::slot_of_stub(const CodeImage& image, Address entry) const {
  constexpr std::uint8_t bound_prefix = 0xf2, absolute_jump = 0x25, jump_from_ebx = 0xa3;
  Address at = stub_entry(image, entry + 4) == entry ? entry + 4 : entry;
  if (const ByteView code = image.code_at(at); !code.empty() && code[0] == bound_prefix) ++at;
  const ByteView code = image.code_at(at);
  if (code.size() < 6 || code[0] != opcodes::indirect) return std::nullopt;
  const auto operand = ByteReader(code, "code").seek(2).read<std::int32_t>();
  if (const auto got = got_base(image); got && code[1] == jump_from_ebx) return *got + operand;
  if (code[1] != absolute_jump) return std::nullopt;
  return image.architecture.pointer_size == 8 ? at + 6 + operand : static_cast<std::uint32_t>(operand);
}

std::vector<Address> X86::possible_calls_through(const CodeImage& image, std::uint64_t offset) const {
  constexpr std::size_t max_distance_from_load = 96;
  std::vector<Address> found;
  for (const CodeBlock& block : image.blocks) {
    const ByteView code = block.bytes;
    // Whether the ModR/M byte at `at` gives a base register and this offset (Intel SDM, volume 2, section 2.1.5).
    const auto has_offset = [&](std::size_t at) {
      const int mode = code[at] >> 6, base = code[at] & 7;
      const std::size_t field = at + (base == 4 ? 2 : 1), size = mode == 1 ? 1 : 4;
      if (mode == 0 || mode == 3) return mode == 0 && offset == 0 && base != 5;
      return field + size <= code.size() && ByteReader(code, "code").seek(field).read_word(size) == offset;
    };
    std::optional<std::size_t> last_load;
    for (std::size_t at = 0; at + 1 < code.size(); ++at) {
      // Code without optimisation adds the offset to the register first.
      const bool adds_offset =
          code[at] == opcodes::add_byte && code[at + 1] >> 3 == 0x18 && at + 2 < code.size() && code[at + 2] == offset;
      if (adds_offset || (code[at] == opcodes::load && has_offset(at + 1))) last_load = at;
      if (code[at] != opcodes::indirect) continue;
      const int operation = code[at + 1] >> 3 & 7;
      if (operation != 2 && operation != 4) continue;
      const bool is_register = code[at + 1] >> 6 == 3;
      if (is_register ? last_load && at - *last_load < max_distance_from_load : has_offset(at + 1))
        found.push_back(block.start + at);
    }
  }
  return found;
}

Reference::Kind X86::use_of_field(ByteView code, std::size_t offset) const {
  return use_of_operand(code, offset);
}

}  // namespace inquest::locate_x86
