#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "logs/headers.h"
#include "stacks/logs/log_limits.h"
#include "stacks/thread_table.h"

namespace inquest {

/// Sorts one writer's stacks into snapshots, so that a thread which a debugger printed more than once counts once.
class Listings {
 public:
  Listings(const ThreadTable& table, LogLimits& tally) : table_(table), tally_(tally) {}

  /// `number` is the debugger's own for the thread.
  void add_thread(const ThreadRow& thread, Dialect dialect, std::optional<std::int64_t> number,
                  const std::optional<Wait>& wait);
  /// A stack that had no header: a plain `bt`, or the current frame that gdb prints unasked.
  void add_headless(const ThreadRow& thread);
  /// What follows is another process, or another moment.
  void seal();

  /// Call `seal` first.
  std::vector<ProcessRow> finished;
  std::size_t repeats = 0;

 private:
  static constexpr std::size_t ids_per_block = 512;

  /// A finished listing, in the form in which later ones are compared with it.
  struct Index {
    std::unordered_map<ThreadId, StackId> stack_of;
    std::size_t frames = 0;
  };

  std::size_t frame_count(const ProcessRow& listing) const;
  const Index& last_index();
  bool is_listed(ThreadId id) const;
  void end_listing();
  bool agree(StackId a, StackId b, bool top_only) const;
  bool repeats_last_listing();
  void place_headless();

  const ThreadTable& table_;
  LogLimits& tally_;
  ProcessRow listing_;
  Dialect dialect_ = Dialect::numbered;
  /// The listing's ids, a bit for each. They mostly lie close together.
  std::map<ThreadId, std::bitset<ids_per_block>> ids_;
  /// Which of the debugger's thread numbers the listing has used.
  std::vector<bool> numbers_;
  std::vector<ThreadRow> headless_;
  /// Of `finished.back()`, once it has been needed.
  std::optional<Index> last_;
  /// How many of `finished` there were at the last seal.
  std::size_t sealed_ = 0;
  Dialect last_dialect_ = Dialect::numbered;
};

}  // namespace inquest
