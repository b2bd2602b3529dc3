#include "signature/death_messages.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.h"
#include "model/mechanism.h"
#include "signature/function_name.h"

namespace inquest {

bool says_out_of_memory(std::string_view message) {
  constexpr auto phrases = std::to_array<std::string_view>(
      {"out of memory", "outofmemory", "out-of-memory", "memory exhausted", "virtual memory exhausted",
       "cannot allocate memory", "not enough memory", "insufficient memory", "memory allocation fail",
       "allocation failed", "malloc failed", "std::bad_alloc"});
  const std::string text = to_lower(message);
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return contains(text, phrase); }) ||
         std::ranges::any_of(
             std::array{"failed to", "cannot", "can't", "could not", "unable to"},
             [&](const char* start) { return matches_wildcards(fmt::format("*{} *alloc*bytes*", start), text); });
}

bool says_check_failed(std::string_view text) {
  const std::string lower = to_lower(text);
  return contains(lower, "assert") || contains(lower, "_if_fail") || matches_wildcards("*check*fail*", lower);
}

std::string_view mechanism_of_sanitizer_report(std::string_view report) {
  const auto says = [&](std::string_view words) { return contains(report, words); };
  if (says("use-after-free")) return mechanisms::use_after_free;
  if (says("buffer-overflow") || says("buffer-underflow") || says("container-overflow") ||
      (says("out of bounds") && !says("shift")) || says("negative-size-param"))
    return mechanisms::buffer_overflow;
  if (says("double-free") || says("attempting free") || says("bad-free") || says("-mismatch"))
    return mechanisms::heap_corruption;
  if (says("out-of-memory") || says("out of memory") || says("allocation size")) return mechanisms::out_of_memory;
  if (says("null pointer")) return mechanisms::null_dereference;
  if (says("division by zero")) return mechanisms::division_by_zero;
  if (says("misaligned address")) return mechanisms::misaligned_access;
  return mechanisms::assertion;
}

std::string without_numbers(std::string_view message) {
  std::string text;
  for (std::size_t i = 0; i < message.size(); ++i) {
    text += is_digit(message[i]) ? 'N' : message[i];
    if (!is_digit(message[i])) continue;
    while (i + 1 < message.size() && (is_hex_digit(message[i + 1]) || message[i + 1] == 'x')) ++i;
  }
  return text;
}

std::string constant_start(std::string_view message) {
  constexpr std::size_t max_size = 120;
  std::vector<std::string> kept;
  for (const std::string_view word : split_words(message.substr(0, max_size))) {
    const std::size_t start = word.find_first_not_of("([-");
    const bool is_number = start != std::string_view::npos && is_digit(word[start]);
    if (is_number || word.find_first_of("\"/") != std::string_view::npos || (word.starts_with('\'') && !kept.empty()))
      break;
    kept.push_back(without_numbers(word));
    // What follows a colon is mostly another error's text, or a name.
    if (word.ends_with(':') && kept.size() > 2) break;
  }
  std::string text = join(kept, " ");
  text.erase(text.find_last_not_of(" :,=") + 1);
  return text;
}

bool is_dying_function(std::string_view function) {
  constexpr auto names = std::to_array<std::string_view>(
      {"abort", "__assert_fail", "__assert_rtn", "__stack_chk_fail", "__chk_fail", "malloc_printerr", "std::terminate",
       "google::LogMessage::Fail", "google::LogMessageFatal::~LogMessageFatal"});
  return std::ranges::count(names, public_name(bare_name(function))) > 0;
}

}  // namespace inquest
