// What the C library and the allocators print before they abort.
//
//   app: ledger.c:12: post: Assertion `total >= 0' failed.
//   Assertion failed: total >= 0 (ledger.c: post: 12)
//   *** stack smashing detected ***: terminated
//   free(): invalid pointer

#include <algorithm>
#include <array>

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

constexpr auto npos = std::string_view::npos;

/// Reads and removes "[PROGRAM: ]FILE:LINE: FUNCTION".
bool cut_assertion_place(std::string_view& before, CrashDraft& crash) {
  for (std::size_t end = before.find(": "); end != npos; end = before.find(": ", end + 1)) {
    std::string_view start = before.substr(0, end);
    const std::string_view position = cut_last_word(start);
    if (Frame place; !set_position(place, position) || place.file.find_first_of("./") == npos ||
                     !std::ranges::any_of(place.file, is_letter))
      continue;
    crash.set_place(position);
    crash.place.function = before.substr(end + 2);
    before = start;
    return true;
  }
  return false;
}

/// glibc quotes the expression as `x', and libstdc++ as 'x'.
std::optional<CrashPart> parse_gnu_assertion(std::string_view& before, std::string_view text, CrashDraft& crash) {
  const std::size_t start = text.find(' ', 2) + 2, end = text.rfind("' failed");
  const std::string_view line(before.data(), before.size() + text.size());
  if (end == npos || end < start || !cut_assertion_place(before, crash)) return std::nullopt;
  if (std::string_view rest = before; text[start - 1] == '`' && before.ends_with(": ")) {
    const std::string_view program = cut_last_word(rest);
    crash.program = program.substr(0, program.size() - 1);
    before = rest;
  }
  crash.set_cause(mechanisms::assertion, line.substr(before.size()));
  crash.check = text.substr(start, end - start);
  return CrashPart::cause;
}

/// musl ends with "(FILE: FUNCTION: LINE)", and macOS with ", function F, file FILE, line LINE."
std::optional<CrashPart> parse_other_assertion(std::string_view text, CrashDraft& crash) {
  std::string_view expression = text.substr(text.find(':') + 2);
  const bool is_musl = matches_wildcards("* (*: *: *)", expression);
  if (!is_musl && !matches_wildcards("*, function *, file *, line *", expression)) return std::nullopt;
  crash.place.line = static_cast<int>(Scanner(cut_last(expression, is_musl ? ": " : ", line ")).number().value_or(0));
  (is_musl ? crash.place.function : crash.place.file) = cut_last(expression, is_musl ? ": " : ", file ");
  (is_musl ? crash.place.file : crash.place.function) = cut_last(expression, is_musl ? " (" : ", function ");
  crash.set_cause(mechanisms::assertion, text);
  crash.check = expression;
  return crash.place.line > 0 ? std::optional(CrashPart::cause) : std::nullopt;
}

bool is_heap_message(std::string_view text) {
  constexpr std::size_t max_size = 100;
  constexpr auto words = std::to_array<std::string_view>(
      {"invalid ", "corrupt", "double free", "unaligned ", "mismatching ", "too many chunks"});
  return text.size() <= max_size &&
         std::ranges::any_of(words, [&](std::string_view word) { return contains(text, word); });
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  if (text.starts_with(": Assertion ")) return parse_gnu_assertion(before, text, crash);
  if (contains(text, " ***: ") && text.ends_with("terminated")) {
    const std::size_t start = before.rfind("*** ");
    if (start == npos) return std::nullopt;
    const std::string_view line(before.data() + start, before.size() - start + text.size());
    before = before.substr(0, start);
    crash.set_cause(contains(line, "stack smashing") ? mechanisms::stack_smash
                    : contains(line, "longjmp")      ? mechanisms::abort
                                                     : mechanisms::buffer_overflow,
                    line);
    return CrashPart::cause;
  }
  if (is_mid_sentence(before)) return std::nullopt;
  if (text.starts_with("Assertion failed: ")) return parse_other_assertion(text, crash);
  if (!is_heap_message(text)) return std::nullopt;
  // Before 2.26, glibc named the program.
  if (const std::size_t start = before.rfind("*** Error in `"); start != npos) {
    crash.program = between(before.substr(start), "`", '\'');
    before = before.substr(0, start);
  }
  // tcmalloc starts with its own source position.
  if (std::string_view rest = before; contains(cut_last_word(rest), "tcmalloc.cc:")) before = rest;
  crash.set_cause(mechanisms::heap_corruption, text);
  return CrashPart::cause;
}

}  // namespace

extern const Dialect libc = {
    .name = "the C library",
    .crash_phrases =
        ": Assertion `|: Assertion '|Assertion failed: | detected ***|fd_set ***|stack frame ***|free(): |malloc(): "
        "|realloc(): |munmap_chunk(): |malloc_consolidate(): |double free or corruption (|corrupted size vs. "
        "prev_size|corrupted double-linked list|Attempt to free invalid pointer",
    .parse_headline = parse_headline,
};

}  // namespace inquest::dialects
