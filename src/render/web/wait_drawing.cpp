#include "render/web/wait_drawing.h"

#include <map>
#include <set>
#include "base/text.h"
#include "render/shared/hang_sentences.h"
#include "render/shared/stack_summaries.h"

namespace inquest {
namespace {

/// The layout takes seconds beyond this, and nobody reads so many.
constexpr std::size_t max_boxes = 120;

std::string label_of(const Wait& wait) {
  return wait.is_between_ranks() ? call_in_words(wait) : wait.kind == Wait::Kind::join ? "join" : short_target(wait);
}

class GraphBuilder {
 public:
  explicit GraphBuilder(const FoldedStacks& stacks) : stacks_(stacks) {}

  WaitDrawing build() && {
    for (const Deadlock& deadlock : stacks_.deadlocks) add_cycle(deadlock.cycle);
    std::map<std::pair<bool, std::size_t>, std::vector<const Wait*>> victims;
    for (const Victim& victim : stacks_.victims) victims[{victim.is_of_deadlock, victim.cause}].push_back(&victim.wait);
    for (std::size_t i = 0; i < std::min(stacks_.culprits.size(), max_boxes / 2); ++i)
      add_waiters(victims[{false, i}], culprit_box(stacks_.culprits[i]), true);
    for (const auto& [cause, waits] : victims) {
      if (cause.first) {
        add_waiters(waits,
                    {"the deadlock of", waiter_in_words(stacks_, stacks_.deadlocks[cause.second].cycle.front()), true});
      } else if (cause.second >= max_boxes / 2) {
        graph_.left_out += waits.size();
      }
    }
    for (const Stall& stall : stacks_.stalls)
      add_waiters(addresses_of(stall.waits), {stall.may_end ? "a timed cycle" : "no thread is left", "", true});
    for (const ContendedLock& lock : stacks_.locks) add_lock(lock);
    return std::move(graph_);
  }

 private:
  using Thread = std::pair<std::size_t, ThreadId>;

  std::size_t add_box(WaitDrawing::Box box) {
    graph_.boxes.push_back(std::move(box));
    return graph_.boxes.size() - 1;
  }

  /// Counts the waits as left out if there is none.
  bool has_room_for(std::size_t waits) {
    if (graph_.boxes.size() >= max_boxes) graph_.left_out += waits;
    return graph_.boxes.size() < max_boxes;
  }

  void add_cycle(const std::vector<Wait>& cycle) {
    const std::size_t first = graph_.boxes.size();
    for (const Wait& wait : cycle) {
      drawn_.insert({wait.source, wait.thread});
      if (has_room_for(1))
        box_of_[{wait.source, wait.thread}] = add_box({waiter_in_words(stacks_, wait), wait.site, true});
    }
    for (std::size_t i = 0; first + i < graph_.boxes.size(); ++i) {
      if (const std::size_t next = first + (i + 1) % cycle.size(); next < graph_.boxes.size())
        graph_.arrows.push_back({first + i, next, label_of(cycle[i]), true});
    }
  }

  WaitDrawing::Box culprit_box(const Culprit& culprit) const {
    const std::string who = culprit.rank     ? fmt::format("rank {}", *culprit.rank)
                            : culprit.thread ? fmt::format("thread {}", *culprit.thread)
                                             : stacks_.sources[culprit.source.value_or(0)].name;
    return {"culprit: " + who, culprit.source ? culprit.site : "missing", true};
  }

  /// The box of the thread that holds the lock, if it has one to itself.
  std::optional<std::size_t> box_of_holder(const Wait& wait) const {
    const auto box = box_of_.find({wait.source, wait.owner});
    return wait.holder == Wait::Holder::thread && box != box_of_.end() ? std::optional(box->second) : std::nullopt;
  }

  /// An arrow leads to the holder where it has a box, and otherwise to the cause.
  void add_waiters(const std::vector<const Wait*>& waits, const WaitDrawing::Box& cause, bool is_always_drawn = false) {
    std::optional<std::size_t> cause_box;
    if (is_always_drawn && has_room_for(0)) cause_box = add_box(cause);
    std::vector<std::pair<std::size_t, const Wait*>> added;
    for (const WaitingGroup& group : group_waits(stacks_, waits)) {
      if (!has_room_for(group.count)) continue;
      added.emplace_back(add_box({group.who, group.wait->site}), group.wait);
      if (group.count == 1) box_of_[{group.wait->source, group.wait->thread}] = added.back().first;
    }
    for (const auto& [box, wait] : added) {
      const std::optional<std::size_t> holder = box_of_holder(*wait);
      if (!holder && !cause_box) cause_box = add_box(cause);
      graph_.arrows.push_back({box, holder.value_or(cause_box.value_or(0)), label_of(*wait)});
    }
    for (const Wait* wait : waits) drawn_.insert({wait->source, wait->thread});
  }

  void add_lock(const ContendedLock& lock) {
    std::vector<ThreadId> waiters = lock.waiters;
    std::erase_if(waiters, [&](ThreadId thread) { return drawn_.contains({lock.source, thread}); });
    if (waiters.empty() || !has_room_for(waiters.size())) return;
    const Wait& wait = lock.first;
    const std::size_t from = add_box(
        {(waiters.size() == 1 ? "thread " : "threads ") + id_ranges(waiters), stacks_.sources[lock.source].name});
    std::optional<std::size_t> to = box_of_holder(wait);
    if (!to) {
      to = add_box({wait.owner != 0          ? fmt::format("thread {}", wait.owner)
                    : wait.processes.empty() ? "owner unknown"
                                             : "process " + id_ranges(wait.processes),
                    wait.holder == Wait::Holder::thread || !wait.processes.empty() ? "" : holder_in_words(wait),
                    wait.holder == Wait::Holder::exited});
      if (wait.holder == Wait::Holder::thread) box_of_[{lock.source, wait.owner}] = *to;
    }
    graph_.arrows.push_back({from, *to, label_of(wait)});
  }

  const FoldedStacks& stacks_;
  WaitDrawing graph_;
  std::map<Thread, std::size_t> box_of_;
  std::set<Thread> drawn_;
};

}  // namespace

WaitDrawing wait_drawing(const FoldedStacks& stacks) {
  return GraphBuilder(stacks).build();
}

}  // namespace inquest
