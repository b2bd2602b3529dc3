#include "logs/crashing_stack.h"

#include <algorithm>
#include <tuple>

namespace inquest {
namespace {

bool is_dying(const DraftStack& stack) {
  return std::ranges::any_of(stack.frames, [](const Frame& frame) { return is_dying_function(frame.function); });
}

/// A debugger prints the current frame, then `bt`, and then the same thread among all the others.
bool is_same_thread(const DraftStack& one, const DraftStack& other) {
  if (one.dialect->is_self_report || other.dialect->is_self_report) return &one == &other;
  if (one.id && other.id) return one.id == other.id;
  const Frame &first = one.frames.front(), &second = other.frames.front();
  return first.function == second.function && first.line == second.line &&
         (!first.address || !second.address || first.address == second.address);
}

}  // namespace

void choose_crashing_stack(CrashDraft& crash) {
  std::vector<DraftStack>& stacks = crash.stacks;
  if (stacks.empty()) return;
  const auto likelihood = [&](const DraftStack& stack) {
    const bool is_debuggers = stack.dialect->family == debugger_family && !stack.dialect->is_self_report;
    // gdb numbers the crashing thread of a core 1.
    return std::tuple(stack.is_crashing, stack.id && stack.id == crash.thread, is_debuggers && is_dying(stack),
                      stack.is_headerless, stack.number == 1);
  };
  const DraftStack* chosen = &*std::ranges::max_element(stacks, {}, likelihood);
  const DraftStack* longest = chosen;
  for (const DraftStack& stack : stacks) {
    if (is_same_thread(stack, *chosen) && stack.frames.size() > longest->frames.size()) longest = &stack;
  }
  crash.threads = {*longest};
  for (const DraftStack& stack : stacks) {
    const bool is_repeat = &stack == longest || &stack == chosen || (stack.id && stack.id == longest->id) ||
                           (stack.is_headerless && is_same_thread(stack, *longest));
    if (!is_repeat) crash.threads.push_back(stack);
  }
  if (!crash.threads.front().id) crash.threads.front().id = crash.thread;
  stacks.clear();
}

}  // namespace inquest
