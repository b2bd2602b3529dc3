// What the kernel logs when it kills a process. The name and the id are the faulting thread's.
//
//   heap[29826]: segfault at 0 ip 555fe1be54d8 sp 7ffe35c93ef0 error 4 in heap[14d8,555fe1be5000+1000]
//   Code: 0f 1f 80 00 00 00 00 <48> 8b 07 c3
//   traps: p[1388] general protection fault ip:5f14ab120234 sp:70845c5c7f20 error:0 in p[5f14ab120000+1000]
//   Out of memory: Killed process 2211 (node) total-vm:4123456kB, anon-rss:3012345kB

#include <algorithm>
#include <array>
#include <utility>

#include "logs/crash_draft.h"
#include "logs/kernel_mapping.h"

namespace inquest::dialects {
namespace {

constexpr auto npos = std::string_view::npos;

/// Reads and removes "NAME[ID". The name has at most 15 characters, and may hold spaces.
bool cut_task(std::string_view& before, CrashDraft& crash) {
  constexpr std::size_t max_name_size = 15;
  crash.thread = cut_last_number(before);
  if (!crash.thread || !cut_ending(before, "[")) return false;
  std::size_t start = 0;
  for (const std::string_view end_of_prefix : {"] ", ": ", "\t", ";", "=", "| ", "> "}) {
    if (const std::size_t at = before.rfind(end_of_prefix); at != npos)
      start = std::max(start, at + end_of_prefix.size());
  }
  // A prefix of unknown form ends at the last space.
  const std::string_view name = trim(before.substr(start));
  if (name.size() > max_name_size || (start == 0 && contains(name, " "))) start = before.rfind(' ') + 1;
  crash.program = trim(before.substr(start));
  crash.is_program_guessed = true;
  before = before.substr(0, start);
  cut_ending(before, "traps: ");
  return !crash.program.empty();
}

bool read_mapping(std::string_view text, CrashDraft& crash) {
  if (const auto cpu = number_after(text, "likely on CPU ")) crash.cpu = cpu;
  crash.code_mapping = parse_kernel_mapping(text);
  if (!crash.code_mapping) return false;
  const std::string& name = crash.code_mapping->name;
  if (!contains(name, ".so") && !contains(name, ":")) {
    crash.program = name;
    crash.is_program_guessed = false;
  }
  return true;
}

/// The error code of a page fault is described in arch/x86/include/asm/trap_pf.h.
bool read_page_fault(std::string_view text, CrashDraft& crash) {
  constexpr std::uint64_t is_present = 1, is_write = 2, is_fetch = 16;
  const auto address = hex_after(text, " at "), error = hex_after(text, " error ");
  crash.pc = hex_after(text, "ip ");
  crash.sp = hex_after(text, "sp ");
  if (!address || !error || !crash.pc) return false;
  crash.signal =
      SignalInfo{signals::segv, (*error & is_present) != 0 ? signals::segv_forbidden : signals::segv_unmapped, address};
  crash.access = (*error & is_fetch) != 0 ? "execute" : (*error & is_write) != 0 ? "write" : "read";
  return true;
}

bool read_trap(std::string_view text, CrashDraft& crash) {
  constexpr auto traps = std::to_array<std::pair<std::string_view, int>>({{"general protection", signals::segv},
                                                                          {"stack segment", signals::bus},
                                                                          {"divide error", signals::arithmetic},
                                                                          {"simd exception", signals::arithmetic},
                                                                          {"invalid opcode", signals::illegal},
                                                                          {"int3", signals::trap}});
  const auto* trap = std::ranges::find_if(
      traps, [&](const auto& one) { return contains(text.substr(0, text.find("ip:")), one.first); });
  crash.pc = hex_after(text, "ip:");
  crash.sp = hex_after(text, "sp:");
  if (!crash.pc) return false;
  crash.set_signal(trap != traps.end() ? trap->second : signals::segv);
  crash.is_protection_fault = trap - traps.begin() < 2;
  return true;
}

std::optional<CrashPart> parse_kill(std::string_view& before, std::string_view text, CrashDraft& crash) {
  constexpr int kill = 9;
  const bool is_of_group = cut_ending(before, "Memory cgroup out of memory: ");
  const bool says_why = is_of_group || cut_ending(before, "Out of memory: ");
  crash.pid = number_after(text, "Killed process ");
  if (!crash.pid || !contains(text, " (") || !(says_why || contains(text, " total-vm:"))) return std::nullopt;
  crash.program = between(text.substr(0, text.find(" total-vm:")), " (", ')');
  crash.set_signal(kill);
  crash.set_cause(mechanisms::out_of_memory, is_of_group ? "Memory cgroup out of memory" : "Out of memory");
  crash.has_site = false;
  crash.check = "killed by the kernel";
  const auto resident = number_after(text, "anon-rss:");
  crash.evidence.push_back(fmt::format(
      "The kernel killed it because {} had run out of memory{}.", is_of_group ? "its cgroup" : "the machine",
      resident ? fmt::format("; it held {} MiB of its own", with_commas(*resident / 1024)) : ""));
  return CrashPart::observation;
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  crash.patience = 3;
  if (text.starts_with("Killed")) return parse_kill(before, text, crash);
  if (!cut_task(before, crash) ||
      !(text.starts_with("]: segfault") ? read_page_fault(text, crash) : read_trap(text, crash)))
    return std::nullopt;
  read_mapping(text, crash);
  crash.architecture = "x86_64";
  return CrashPart::observation;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  // With memory.oom.group, the victim is listed a second time among its group.
  if (crash.pid) return number_after(line, "Killed process ") == crash.pid;
  Scanner text(line);
  if (!text.skip("Code: ") && !text.skip_past(" Code: "))
    return !crash.code_mapping && line.starts_with("in ") && read_mapping(line, crash);
  crash.is_complete = true;
  for (const std::string_view word : split_words(text.rest())) {
    const bool is_pc = word.size() == 4 && word.front() == '<';
    const auto byte = word.size() == 2 || is_pc ? parse_hex(word.substr(is_pc ? 1 : 0, 2)) : std::nullopt;
    if (!byte) break;
    if (is_pc) crash.pc_in_code = crash.code.size();
    crash.code.push_back(static_cast<std::uint8_t>(*byte));
  }
  if (!contains(line, "<") || crash.pc_in_code >= crash.code.size()) crash.code.clear();
  return true;
}

}  // namespace

extern const Dialect kernel = {
    .name = "the kernel",
    .crash_phrases = "]: segfault at |] general protection|] trap |Killed process ",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
