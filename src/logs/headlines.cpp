#include "logs/headlines.h"

#include "base/text.h"
#include "logs/dialect_table.h"

namespace inquest {
namespace {

/// A longer line is prose or data. Leaving it out also bounds the work for each phrase.
constexpr std::size_t max_headline_size = 8192;

struct PhraseTable {
  std::vector<std::string_view> phrases;
  std::vector<const Dialect*> dialects;
};

const PhraseTable& phrase_table() {
  static const PhraseTable table = [] {
    PhraseTable made;
    for (const Dialect* dialect : all_dialects()) {
      if (dialect->crash_phrases.empty()) continue;
      for (const std::string_view phrase : split(dialect->crash_phrases, '|')) {
        made.phrases.push_back(phrase);
        made.dialects.push_back(dialect);
      }
    }
    return made;
  }();
  return table;
}

/// A debugger prints a program's strings, and among them the messages that it may die with.
bool is_in_debuggers_string(std::string_view before) {
  const std::size_t quote = before.rfind('"');
  if (quote == std::string_view::npos) return false;
  before = before.substr(0, quote);
  const std::string_view value = before.ends_with(' ') ? cut_last_word(before) : "";
  return value == "=" || contains(value, "0x") || value.ends_with('>');
}

}  // namespace

void Headline::read(std::string_view line, CrashDraft& crash) const {
  std::string_view before = line.substr(0, phrase_start);
  dialect->parse_headline(before, line.substr(phrase_start, max_headline_size - phrase_start), crash);
}

const PhraseFinder& crash_phrase_finder() {
  static const PhraseFinder finder(phrase_table().phrases);
  return finder;
}

std::optional<Headline> HeadlineFinder::find(std::string_view line) {
  line = line.substr(0, max_headline_size);
  crash_phrase_finder().find_all(line, found_);
  for (const auto& [position, phrase] : found_) {
    const Dialect* dialect = phrase_table().dialects[phrase];
    std::string_view before = line.substr(0, position);
    if (dialect->parse_headline == nullptr || is_in_debuggers_string(before)) continue;
    CrashDraft draft;
    if (const auto part = dialect->parse_headline(before, line.substr(position), draft))
      return Headline{dialect, *part, position, before.size(), draft.pid, draft.needs_stack};
  }
  return std::nullopt;
}

}  // namespace inquest
