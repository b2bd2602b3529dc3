#include "model/folded.h"

#include <array>

#include "base/text.h"

namespace inquest {

std::string_view activity_name(Activity activity) {
  constexpr std::array<std::string_view, 8> names = {"lock",    "mpi", "join",      "running",
                                                     "unknown", "io",  "condition", "sleep"};
  return names.at(static_cast<std::size_t>(activity));
}

std::string_view activity_in_words(Activity activity, char state) {
  constexpr std::array<std::string_view, 8> phrases = {"waiting for a lock",
                                                       "in MPI",
                                                       "waiting for a thread or child to end",
                                                       "running",
                                                       "in unnamed or unfamiliar code",
                                                       "waiting for I/O",
                                                       "waiting on a condition",
                                                       "asleep"};
  return state == 'D'   ? "in uninterruptible sleep"
         : state == 'T' ? "stopped by a signal"
                        : phrases.at(static_cast<std::size_t>(activity));
}

std::string process_in_words(const Source& source) {
  const std::string host = source.host.empty() ? "" : " (on " + source.host + ")";
  if (source.rank) return fmt::format("rank {}{}", *source.rank, host);
  // A saved process's label is its host and pid, but the rest of the report names its file.
  const bool name_says_more = !source.name.ends_with(source.label.substr(source.label.rfind(':') + 1));
  return source.label + (name_says_more ? " (" + source.name + ")" : "");
}

}  // namespace inquest
