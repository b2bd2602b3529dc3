#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "logs/crash_draft.h"
#include "logs/phrase_finder.h"

namespace inquest {

/// A line that announces a crash.
struct Headline {
  const Dialect* dialect = nullptr;
  CrashPart part = CrashPart::signal;
  /// Where the dialect's phrase starts, and how much of the line is another program's prefix.
  std::size_t phrase_start = 0;
  std::size_t prefix_size = 0;
  std::optional<ThreadId> pid;
  /// As `CrashDraft::needs_stack`.
  bool needs_stack = false;

  /// Adds what the line says to the crash.
  void read(std::string_view line, CrashDraft& crash) const;
};

/// Finds the `crash_phrases` of every dialect.
const PhraseFinder& crash_phrase_finder();

class HeadlineFinder {
 public:
  std::optional<Headline> find(std::string_view line);

 private:
  std::vector<PhraseFinder::Found> found_;
};

}  // namespace inquest
