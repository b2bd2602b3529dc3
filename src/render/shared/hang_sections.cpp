#include "render/shared/hang_sections.h"

#include <set>
#include <span>
#include "base/short_name.h"
#include "base/text.h"
#include "render/shared/hang_sentences.h"
#include "render/shared/stack_summaries.h"

namespace inquest {
namespace {

constexpr std::size_t max_listed = 10, max_waits = 16;

class Sections {
 public:
  explicit Sections(const FoldedStacks& stacks) : stacks_(stacks) {}

  std::vector<HangSection> build() && {
    add_first(stacks_.deadlocks, max_listed, "more deadlock", [&](const Deadlock& one) { add_deadlock(one); });
    if (!stacks_.culprits.empty()) sections_.push_back({stacks_.culprits.size() == 1 ? "Culprit" : "Culprits", true});
    add_first(stacks_.culprits, max_listed, "more culprit",
              [&](const Culprit& culprit) { add(with_short_names(culprit.reason)); });
    add_first(stacks_.stalls, max_listed, "more stall", [&](const Stall& stall) {
      sections_.push_back({"Stall in " + stacks_.sources[stall.source].name, true});
      add(with_short_names(stall.reason));
      add_waits(addresses_of(stall.waits));
    });
    add_victims();
    const std::vector<const Outlier*> outliers = unexplained_outliers(stacks_);
    if (!outliers.empty()) sections_.push_back({"The odd one out", true});
    for (const Outlier* outlier : outliers) add(with_short_names(outlier->reason));
    if (!stacks_.locks.empty()) sections_.push_back({"Locks with waiters"});
    add_first(stacks_.locks, max_listed, "more lock", [&](const ContendedLock& lock) { add_lock(lock); });
    return std::move(sections_);
  }

 private:
  void add(std::string text, bool is_alarm = false) {
    sections_.back().sentences.push_back({std::move(text), is_alarm});
  }

  template <typename Item, typename Add>
  void add_first(const std::vector<Item>& items, std::size_t limit, std::string_view noun, const Add& add_item) {
    for (const Item& item : std::span(items).first(std::min(items.size(), limit))) add_item(item);
    if (items.size() > limit) add(fmt::format("... and {}; --json lists all", counted(items.size() - limit, noun)));
  }

  void add_waits(const std::vector<const Wait*>& waits) {
    add_first(group_waits(stacks_, waits), max_waits, "more wait",
              [&](const WaitingGroup& group) { add(wait_sentence(group)); });
  }

  void add_deadlock(const Deadlock& deadlock) {
    sections_.push_back({deadlock_heading(stacks_, deadlock), true});
    add_waits(addresses_of(deadlock.cycle));
    if (deadlock.queued.empty()) return;
    add(fmt::format("{} queued behind: {}", counted(deadlock.queued.size(), "thread is", "threads are"),
                    id_ranges(deadlock.queued)));
  }

  /// Deadlocks and stalls have listed their own.
  void add_victims() {
    std::set<std::size_t> stalled;
    for (const Stall& stall : stacks_.stalls) stalled.insert(stall.source);
    std::vector<const Wait*> victims;
    for (const Victim& victim : stacks_.victims) {
      if (victim.wait.is_between_ranks() || (!victim.is_of_deadlock && !stalled.contains(victim.wait.source)))
        victims.push_back(&victim.wait);
    }
    if (!victims.empty()) sections_.push_back({"Victims"});
    add_waits(victims);
  }

  void add_lock(const ContendedLock& lock) {
    add(fmt::format("{}{}: {} ({}); {}", short_target(lock.first),
                    stacks_.sources.size() > 1 ? " in " + stacks_.sources[lock.source].name : "",
                    counted(lock.waiters.size(), "waiter"), id_ranges(lock.waiters), holder_in_words(lock.first)),
        lock.first.holder == Wait::Holder::exited);
  }

  const FoldedStacks& stacks_;
  std::vector<HangSection> sections_;
};

}  // namespace

std::vector<HangSection> hang_sections(const FoldedStacks& stacks) {
  return Sections(stacks).build();
}

}  // namespace inquest
