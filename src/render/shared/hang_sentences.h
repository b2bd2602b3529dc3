#pragma once

#include <string>
#include <vector>

#include "model/folded.h"

namespace inquest {

/// "thread 12", "thread 12 of pid 7" or "rank 2", as much as is needed to tell it from the others.
std::string waiter_in_words(const FoldedStacks& stacks, const Wait& wait);
/// "held by thread 7"; empty where the target says it all.
std::string holder_in_words(const Wait& wait);
/// "Deadlock of 2 threads in pid 7".
std::string deadlock_heading(const FoldedStacks& stacks, const Deadlock& deadlock);
/// The summary, and what the samples showed.
std::string job_sentence(const Hang& hang);
/// "Missing: rank 3." and the like.
std::vector<std::string> roll_call_sentences(const RollCall& roll);

/// Those that no culprit or deadlock has already named.
std::vector<const Outlier*> unexplained_outliers(const FoldedStacks& stacks);

/// Threads that wait for the same thing at the same line.
struct WaitingGroup {
  /// "ranks 0-1,3-5", "thread 12".
  std::string who;
  std::size_t count = 0;
  const Wait* wait = nullptr;
  /// Their peers or their locks differ, so `wait` stands only for the kind.
  bool is_varied = false;
};
std::vector<const Wait*> addresses_of(const std::vector<Wait>& waits);
std::vector<WaitingGroup> group_waits(const FoldedStacks& stacks, const std::vector<const Wait*>& waits);
std::string short_target(const Wait& wait);
std::string target_in_words(const WaitingGroup& group);
/// "thread 12 in debit (bank.cpp:4) waits for mutex accounts, held by thread 7".
std::string wait_sentence(const WaitingGroup& group);

}  // namespace inquest
