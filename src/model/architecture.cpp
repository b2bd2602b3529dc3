#include "model/architecture.h"

#include <algorithm>

namespace inquest {

std::string_view Architecture::register_name(Register r) const {
  return r >= 0 && static_cast<std::size_t>(r) < register_names.size() ? register_names[r] : "?";
}

Register Architecture::find_register(std::string_view register_name) const {
  const auto found = std::find(register_names.begin(), register_names.end(), register_name);
  return found == register_names.end() ? no_register : static_cast<Register>(found - register_names.begin());
}

bool Architecture::is_callee_saved(Register r) const {
  return std::find(callee_saved.begin(), callee_saved.end(), r) != callee_saved.end();
}

namespace x86_64 {
namespace {
constexpr std::array<std::string_view, 21> names = {"rax", "rdx", "rcx", "rbx",    "rsi",     "rdi",     "rbp",
                                                    "rsp", "r8",  "r9",  "r10",    "r11",     "r12",     "r13",
                                                    "r14", "r15", "rip", "eflags", "fs_base", "gs_base", "orig_rax"};
constexpr std::array<Register, 6> preserved = {rbx, rbp, r12, r13, r14, r15};
}  // namespace

const Architecture architecture = {.name = "x86_64",
                                   .pointer_size = 8,
                                   .register_names = names,
                                   .general_count = rip,
                                   .pc = rip,
                                   .sp = rsp,
                                   .fp = rbp,
                                   .thread_pointer = fs_base,
                                   .callee_saved = preserved,
                                   .red_zone = 128};
}  // namespace x86_64

const Architecture* find_architecture(std::string_view name) {
  return name == x86_64::architecture.name ? &x86_64::architecture : nullptr;
}

}  // namespace inquest
