#include "locate/cpu/instruction_set.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "locate/cpu/aarch64/aarch64.h"
#include "locate/cpu/x86/x86.h"

namespace inquest {
namespace {

const locate_x86::X86 x86_set;
const locate_aarch64::Aarch64 aarch64_set;

struct Entry {
  std::string_view architecture;
  const InstructionSet* set;
};

constexpr std::array<Entry, 3> by_architecture = {
    {{"x86_64", &x86_set}, {"i386", &x86_set}, {"aarch64", &aarch64_set}}};

}  // namespace

std::span<const InstructionSet* const> all_instruction_sets() {
  // x86 is last because its reader accepts any word as a possible mnemonic.
  static constexpr std::array<const InstructionSet*, 2> all = {&aarch64_set, &x86_set};
  return all;
}

const InstructionSet* find_instruction_set(const Architecture& architecture) {
  const auto entry = std::ranges::find(by_architecture, architecture.name, &Entry::architecture);
  return entry != by_architecture.end() ? entry->set : nullptr;
}

const InstructionSet& instruction_set_of(const Architecture& architecture) {
  const InstructionSet* set = find_instruction_set(architecture);
  if (set == nullptr) throw WrongKind(fmt::format("locate cannot search {} code", architecture.name));
  return *set;
}

}  // namespace inquest
