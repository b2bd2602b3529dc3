#pragma once

// What a dialect fills in as it reads a crash report, and parsers for the pieces that several reports have in common.

#include <optional>
#include <string>
#include <string_view>

#include "logs/frame_text.h"
#include "model/logged_crash.h"
#include "signature/death_messages.h"

namespace inquest {

struct DraftStack : LoggedThread {
  const Dialect* dialect = nullptr;
  /// These three are as in LoggedStack.
  bool is_crashing = false;
  bool is_headerless = false;
  std::optional<std::int64_t> number;
};

struct CrashDraft : LoggedCrash {
  /// In the order of the log. They become `threads` when the report has ended.
  std::vector<DraftStack> stacks;
  /// The report ends after this many lines of its writer that are neither frames nor details.
  int patience = 12;
  bool is_complete = false;
  /// The headline could be something else, so it counts only if a stack follows.
  bool needs_stack = false;
  /// The report quotes other logs, whose crashes are not its own.
  bool quotes_logs = false;
  /// The dialect's own note of which part of the report it is in.
  std::string section;
  /// Whether a stack has started, though it may not be among `stacks` yet.
  bool has_stack = false;
  /// Whether the line that `read_detail` has was indented.
  bool is_indented = false;
  /// The line before the headline.
  std::string previous_line;
  /// A date without a year is taken to be no later than this.
  Time latest_time = 0;

  void set_signal(int number);
  void set_cause(std::string_view why, std::string_view text);
  /// Sets the time, if the text has one.
  void set_time(std::string_view text);
  /// Sets the label `build`.
  void set_version(std::string_view version);
  /// Reads a line of /proc/PID/maps.
  bool add_mapping(std::string_view line);
  /// Sets `place` from "file:line" or "file:line:column".
  bool set_place(std::string_view position) { return set_position(place, position); }
};

/// The number of the signal whose name or description starts the text: "SIGSEGV", "SEGV" or "Segmentation fault".
/// It is 0 unless the signal is one that dumps core.
int core_signal_named(std::string_view text);
/// The same for a number.
int core_signal_numbered(std::optional<std::int64_t> number);
/// Reads "SEGV_MAPERR", or strsignal-like words such as "address not mapped", anywhere in the text.
std::optional<int> signal_code_in(std::string_view text);

/// The hexadecimal number after `label`, with or without "0x". "(nil)" is 0.
std::optional<Address> hex_after(std::string_view line, std::string_view label);
/// The rest of the line, trimmed, if it starts with `label`.
std::optional<std::string_view> field(std::string_view line, std::string_view label);
/// Removes the last word of `before`, and returns it.
std::string_view cut_last_word(std::string_view& before);
/// Removes `ending`, and says whether it was there.
bool cut_ending(std::string_view& before, std::string_view ending);
/// Removes the decimal number that ends `before`.
std::optional<std::int64_t> cut_last_number(std::string_view& before);
/// Whether the text after `before` would be in the middle of a word or a sentence.
bool is_mid_sentence(std::string_view before);

}  // namespace inquest
