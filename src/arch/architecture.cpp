#include "arch/architecture.h"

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

Address Architecture::untagged(std::uint64_t pointer) const {
  if (pointer_size == 4) return pointer & 0xffffffff;
  // Bit 55 chooses between the user's half and the kernel's, and only the user's has tags.
  return cpu == Cpu::aarch64 && (pointer >> 55 & 1) == 0 ? pointer & ~(0xffULL << 56) : pointer;
}

namespace x86_64 {
namespace {
constexpr std::array<std::string_view, 21> names = {"rax", "rdx", "rcx", "rbx",    "rsi",     "rdi",     "rbp",
                                                    "rsp", "r8",  "r9",  "r10",    "r11",     "r12",     "r13",
                                                    "r14", "r15", "rip", "eflags", "fs_base", "gs_base", "orig_rax"};
constexpr std::array<Register, 6> preserved = {rbx, rbp, r12, r13, r14, r15};
}  // namespace

const Architecture architecture = {.cpu = Cpu::x86_64,
                                   .name = "x86_64",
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

namespace x86_32 {
namespace {
constexpr std::array<std::string_view, 13> names = {"eax", "ecx", "edx",    "ebx",     "esp",     "ebp",     "esi",
                                                    "edi", "eip", "eflags", "fs_base", "gs_base", "orig_eax"};
constexpr std::array<Register, 4> preserved = {ebx, ebp, esi, edi};
}  // namespace

const Architecture architecture = {.cpu = Cpu::x86_32,
                                   .name = "i386",
                                   .pointer_size = 4,
                                   .register_names = names,
                                   .general_count = eip,
                                   .pc = eip,
                                   .sp = esp,
                                   .fp = ebp,
                                   .thread_pointer = gs_base,
                                   .callee_saved = preserved,
                                   .red_zone = 0};
}  // namespace x86_32

namespace aarch64 {
namespace {
constexpr std::array<std::string_view, 36> names = {
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",     "x10",   "x11",
    "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",    "x22",   "x23",
    "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",  "pc",  "pstate", "tpidr", "pauth_cmask"};
constexpr std::array<Register, 11> preserved = {x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29};
}  // namespace

const Architecture architecture = {.cpu = Cpu::aarch64,
                                   .name = "aarch64",
                                   .pointer_size = 8,
                                   .register_names = names,
                                   .general_count = pc,
                                   .pc = pc,
                                   .sp = sp,
                                   .fp = x29,
                                   .link = x30,
                                   .thread_pointer = tpidr,
                                   .callee_saved = preserved,
                                   .red_zone = 0};
}  // namespace aarch64

const Architecture* find_architecture(std::string_view name) {
  for (const Architecture* known : {&x86_64::architecture, &x86_32::architecture, &aarch64::architecture}) {
    if (known->name == name) return known;
  }
  return nullptr;
}

}  // namespace inquest
