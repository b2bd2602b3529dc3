#include "arch/architecture.h"

#include <algorithm>

#include "arch/aarch64.h"
#include "arch/process_view.h"
#include "arch/x86_32.h"
#include "arch/x86_64.h"

namespace inquest {
namespace {

template <typename Predicate>
const Architecture* find_architecture_if(const Predicate& matches) {
  const auto all = all_architectures();
  const auto found = std::ranges::find_if(all, [&](const Architecture* known) { return matches(*known); });
  return found != all.end() ? *found : nullptr;
}

}  // namespace

Address Architecture::through_stub(ProcessView& view, Address target) const {
  const auto slot = slot_of_stub(view, target);
  return slot ? view.word(*slot).value_or(target) : target;
}

std::span<const Architecture* const> all_architectures() {
  // Add at the end: this is the order of the register columns in the SQL views.
  static const std::array all = {&x86_64::architecture, &x86_32::architecture, &aarch64::architecture};
  return all;
}

const Architecture* host_architecture() {
#ifdef __x86_64__
  return &x86_64::architecture;
#elif defined(__aarch64__)
  return &aarch64::architecture;
#else
  return nullptr;
#endif
}

const Architecture* find_architecture(std::string_view name) {
  return find_architecture_if([&](const Architecture& known) { return known.name == name; });
}

const Architecture* architecture_of_elf_machine(std::uint16_t machine) {
  return find_architecture_if([&](const Architecture& known) { return known.elf_machine == machine; });
}

const Architecture* architecture_of_pe_machine(std::uint16_t machine) {
  return find_architecture_if([&](const Architecture& known) { return known.windows.pe_machine == machine; });
}

const Architecture* architecture_of_minidump_processor(std::uint16_t processor) {
  return find_architecture_if(
      [&](const Architecture& known) { return std::ranges::count(known.windows.minidump_processors, processor) > 0; });
}

std::string_view Architecture::register_name(Register r) const {
  return r >= 0 && static_cast<std::size_t>(r) < register_names.size() ? register_names[r] : "?";
}

Register Architecture::find_register(std::string_view register_name) const {
  const auto found = std::ranges::find(register_names, register_name);
  return found == register_names.end() ? no_register : static_cast<Register>(found - register_names.begin());
}

Registers Architecture::read_general_registers(ByteView bytes) const {
  ByteReader reader(bytes, "a thread's registers");
  Registers registers;
  for (std::size_t i = 0; i < core_registers.size(); ++i) {
    if (core_registers[i] != no_register)
      registers.set(core_registers[i], reader.seek(i * pointer_size).read_word(pointer_size));
  }
  return registers;
}

bool Architecture::is_callee_saved(Register r) const {
  return std::ranges::find(callee_saved, r) != callee_saved.end();
}

bool Architecture::is_canonical(Address address) const {
  if (canonical_bits == 0) return true;
  const std::int64_t high_bits = static_cast<std::int64_t>(address) >> (canonical_bits - 1);
  return high_bits == 0 || high_bits == -1;
}

Address Architecture::untagged(std::uint64_t pointer) const {
  // The bit below the tag selects the user's half of the address space or the kernel's, and only the user's has tags.
  const std::uint64_t kernel_bit = tag_bits >> 1 & ~tag_bits;
  return wrapped((pointer & kernel_bit) == 0 ? pointer & ~tag_bits : pointer);
}

}  // namespace inquest
