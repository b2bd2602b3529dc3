#include "arch/process_view.h"

#include <array>

namespace inquest {

ProcessView::ProcessView(const Process& process)
    : process_(process), code_address_mask_(process.architecture->code_address_mask(process)) {
  for (const Mapping& mapping : process.mappings) {
    if (mapping.allows(may_execute)) code_.push_back(mapping);
    if (mapping.allows(permissions_unknown)) maybe_code_.push_back(mapping);
  }
}

std::optional<std::uint64_t> ProcessView::word(Address address) {
  std::uint64_t result = 0;
  if (read(address, writable_bytes(result).first(architecture().pointer_size)) != ReadStatus::ok) return std::nullopt;
  return result;
}

std::optional<std::string> ProcessView::text(Address address, std::size_t limit) {
  std::string result;
  while (result.size() < limit) {
    const auto c = value<char>(address + result.size());
    if (!c) return std::nullopt;
    if (*c == '\0') break;
    result += *c;
  }
  return result;
}

bool ProcessView::holds(Address address, std::string_view expected) {
  std::array<std::uint8_t, 16> buffer{};
  const ByteSpan found = ByteSpan(buffer).first(expected.size());
  return read(address, found) == ReadStatus::ok && as_text(found) == expected;
}

bool ProcessView::is_code(Address address) const {
  return find_range(code_, address) != nullptr ||
         (find_range(maybe_code_, address) != nullptr && module_at(address) != nullptr);
}

bool ProcessView::is_writable(Address address) const {
  const Mapping* mapping = mapping_at(address);
  return mapping != nullptr && mapping->allows(may_write);
}

Bytes ProcessView::code_at(Address address) {
  Bytes code(max_instruction_length);
  std::uint8_t first = 0;
  if (read(address, writable_bytes(first)) != ReadStatus::ok) return {};
  while (read(address, code) != ReadStatus::ok) code.pop_back();
  return code;
}

std::optional<Instruction> ProcessView::instruction_at(Address address) {
  return architecture().decode(code_at(address), address);
}

std::string ProcessView::disassemble(Address address) {
  return architecture().disassemble(code_at(address), address);
}

}  // namespace inquest
