#include "logs/crash_draft.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "logs/log_time.h"

namespace inquest {

void CrashDraft::set_signal(int number) {
  if (!signal) signal.emplace();
  signal->number = number;
}

void CrashDraft::set_cause(std::string_view why, std::string_view text) {
  constexpr std::size_t max_message_size = 4096;
  mechanism = why;
  message = trim(text).substr(0, max_message_size);
}

void CrashDraft::set_time(std::string_view text) {
  if (const auto found = find_log_time(text, latest_time)) time = found;
}

void CrashDraft::set_version(std::string_view version) {
  constexpr std::size_t max_version_size = 100;
  if (!version.empty() && version.size() <= max_version_size) labels["build"] = version;
}

bool CrashDraft::add_mapping(std::string_view line) {
  constexpr std::size_t max_modules = 4000;
  Scanner text(line);
  const auto start = parse_hex(text.hex_digits());
  const auto end = text.skip("-") ? parse_hex(text.hex_digits()) : std::nullopt;
  if (!start || !end || *end <= *start || !text.skip(" ") || text.word().size() != 4) return false;
  text.skip_spaces();
  const bool starts_file = parse_hex(text.word()) == 0U;
  if (!text.skip_past(" /")) return true;
  const std::string path = "/" + std::string(text.rest());
  if (!modules.empty() && modules.back().path == path && *end > modules.back().end) {
    modules.back().end = *end;
  } else if (starts_file && modules.size() < max_modules) {
    modules.push_back({{*start, *end}, path});
  }
  return true;
}

int core_signal_named(std::string_view text) {
  struct Names {
    int number;
    std::string_view name;
    std::string_view description;
  };
  constexpr int cpu_limit = 24, file_limit = 25, bad_system_call = 31;
  constexpr auto all = std::to_array<Names>({{signals::segv, "SEGV", "segmentation "},
                                             {signals::abort, "ABRT", "abort"},
                                             {signals::bus, "BUS", "bus error"},
                                             {signals::arithmetic, "FPE", "floating"},
                                             {signals::illegal, "ILL", "illegal instruction"},
                                             {signals::trap, "TRAP", "trace/breakpoint"},
                                             {signals::quit, "QUIT", "quit"},
                                             {cpu_limit, "XCPU", "cpu time limit"},
                                             {file_limit, "XFSZ", "file size limit"},
                                             {bad_system_call, "SYS", "bad system call"}});
  const std::string lower = to_lower(text.substr(0, 24));
  Scanner word(text);
  word.skip("SIG");
  const std::string_view name = word.take_while(is_word_char);
  const auto* found = std::ranges::find_if(
      all, [&](const Names& one) { return name == one.name || lower.starts_with(one.description); });
  return found != all.end() ? found->number : 0;
}

int core_signal_numbered(std::optional<std::int64_t> number) {
  constexpr std::int64_t last_signal = 31;
  return number && *number <= last_signal && is_core_signal(static_cast<int>(*number)) ? static_cast<int>(*number) : 0;
}

std::optional<int> signal_code_in(std::string_view text) {
  constexpr auto codes = std::to_array<std::pair<std::string_view, int>>({{"segv_maperr", signals::segv_unmapped},
                                                                          {"not mapped", signals::segv_unmapped},
                                                                          {"segv_accerr", signals::segv_forbidden},
                                                                          {"permissions", signals::segv_forbidden},
                                                                          {"bus_adraln", signals::bus_misaligned},
                                                                          {"bus_adrerr", signals::bus_no_page},
                                                                          {"si_kernel", signals::sent_by_kernel},
                                                                          {"si_user", signals::sent_by_kill},
                                                                          {"si_tkill", signals::sent_by_tkill},
                                                                          {"si_queue", signals::sent_by_queue}});
  const std::string lower = to_lower(text);
  const auto* found = std::ranges::find_if(codes, [&](const auto& code) { return contains(lower, code.first); });
  return found != codes.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<Address> hex_after(std::string_view line, std::string_view label) {
  Scanner text(line);
  if (!text.skip_past(label)) return std::nullopt;
  text.skip_spaces();
  if (text.skip("(nil)")) return 0;
  text.skip("0x");
  const auto value = parse_hex(text.hex_digits());
  return is_word_char(text.peek()) ? std::nullopt : value;
}

std::optional<std::string_view> field(std::string_view line, std::string_view label) {
  return line.starts_with(label) ? std::optional(trim(line.substr(label.size()))) : std::nullopt;
}

std::string_view cut_last_word(std::string_view& before) {
  while (!before.empty() && is_space(before.back())) before.remove_suffix(1);
  std::string_view word = before.substr(before.find_last_of(" \t") + 1);
  // No space follows mpirun's tag, "[1,3]<stderr>:".
  if (Scanner tagged(word);
      word.starts_with('[') && tagged.skip_past("]<std") && tagged.skip_past(">:") && !tagged.done())
    word = tagged.rest();
  before.remove_suffix(word.size());
  return word;
}

bool cut_ending(std::string_view& before, std::string_view ending) {
  if (!before.ends_with(ending)) return false;
  before.remove_suffix(ending.size());
  return true;
}

std::optional<std::int64_t> cut_last_number(std::string_view& before) {
  const std::string_view digits = before.substr(before.find_last_not_of("0123456789") + 1);
  const auto number = parse_integer(digits);
  if (number) before.remove_suffix(digits.size());
  return number;
}

bool is_mid_sentence(std::string_view before) {
  if (!before.empty() && (is_word_char(before.back()) || before.ends_with("::") || before.ends_with('.'))) return true;
  const std::string_view word = cut_last_word(before);
  return word.size() > 1 && word != "stderr" && word != "stdout" &&
         std::all_of(word.begin() + 1, word.end(), [](char c) { return c >= 'a' && c <= 'z'; });
}

}  // namespace inquest
