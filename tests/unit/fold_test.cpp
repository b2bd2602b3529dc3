#include "stacks/fold.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

namespace inquest {
namespace {

struct MadeThread {
  ThreadId id = 0;
  std::vector<Frame> frames;
};
using MadeProcess = std::vector<MadeThread>;

/// Few functions and addresses, so that stacks are often equal, or equal but for a name, a line or high address bits.
std::vector<MadeProcess> made_up_processes(std::mt19937& chance) {
  const std::vector<std::string> functions = {"", "pthread_cond_wait", "MPI_Barrier", "work(int)", "work(long)"};
  std::vector<MadeProcess> processes(1 + chance() % 6);
  ThreadId next_id = 1;
  for (MadeProcess& process : processes) {
    const Address base = Address{1 + chance() % 3} << 32;
    process.resize(chance() % 30);
    for (MadeThread& thread : process) {
      thread.id = next_id++;
      thread.frames.resize(chance() % 3);
      for (Frame& frame : thread.frames) {
        frame = {.module = "app",
                 .function = functions[chance() % functions.size()],
                 .line = static_cast<int>(chance() % 2),
                 .inlined = chance() % 5 == 0};
        if (chance() % 5 != 0) frame.address = base + chance() % 2 * 0x1000 + chance() % 2 * 8;
      }
    }
  }
  return processes;
}

FoldedStacks folded(const std::vector<MadeProcess>& processes, const FoldOptions& options) {
  ThreadTable table;
  for (const MadeProcess& process : processes) {
    ProcessRow& added = table.processes.emplace_back();
    added.source.label = process.empty() ? "empty" : std::to_string(std::ranges::min(process, {}, &MadeThread::id).id);
    for (const MadeThread& thread : process) added.threads.push_back({thread.id, table.add_stack(thread.frames)});
  }
  return fold(table, options);
}

std::set<std::multiset<ThreadId>> partition_of(const FoldedStacks& stacks) {
  std::set<std::multiset<ThreadId>> partition;
  for (const StackGroup& group : stacks.groups) {
    std::multiset<ThreadId> ids;
    for (const ThreadReference& thread : group.threads) ids.insert(thread.id.value_or(0));
    partition.insert(ids);
  }
  return partition;
}

std::multiset<std::string> outliers_of(const FoldedStacks& stacks) {
  std::multiset<std::string> reasons;
  for (const Outlier& outlier : stacks.outliers) reasons.insert(outlier.reason);
  return reasons;
}

TEST(Fold, KeepsEveryThreadOnce) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 chance(seed);
    const std::vector<MadeProcess> processes = made_up_processes(chance);
    std::multiset<ThreadId> given;
    for (const MadeProcess& process : processes) {
      for (const MadeThread& thread : process) given.insert(thread.id);
    }
    const FoldedStacks stacks = folded(processes, {.by_function = seed % 2 == 0, .depth = seed % 3});
    std::multiset<ThreadId> kept;
    for (const auto& group : partition_of(stacks)) kept.insert(group.begin(), group.end());
    ASSERT_EQ(kept, given) << "seed " << seed;
    ASSERT_EQ(stacks.threads, given.size()) << "seed " << seed;

    const FoldedStacks with = folded(processes, {.functions = {"work"}});
    const FoldedStacks without = folded(processes, {.excluded_functions = {"work"}});
    ASSERT_EQ(with.threads + with.filtered_out, given.size()) << "seed " << seed;
    ASSERT_EQ(with.threads, without.filtered_out) << "seed " << seed;
  }
}

TEST(Fold, IgnoresTheOrderOfProcessesAndThreads) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 chance(seed);
    std::vector<MadeProcess> processes = made_up_processes(chance);
    const FoldOptions options{.by_function = seed % 2 == 0, .depth = seed % 3};
    const FoldedStacks before = folded(processes, options);
    std::ranges::shuffle(processes, chance);
    for (MadeProcess& process : processes) std::ranges::shuffle(process, chance);
    const FoldedStacks after = folded(processes, options);
    ASSERT_EQ(partition_of(before), partition_of(after)) << "seed " << seed;
    ASSERT_EQ(outliers_of(before), outliers_of(after)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace inquest
