#include "runtime/waiting/unrecorded_owners.h"

#include <algorithm>
#include <functional>
#include <set>

#include "base/text.h"
#include "code/flow_graph.h"
#include "code/function_code.h"
#include "signature/function_name.h"
#include "signature/parallel_calls.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

using Test = std::function<bool(const ParkedThread&)>;

std::optional<ThreadId> only_thread(std::span<const ParkedThread> threads, const Test& test) {
  const auto first = std::ranges::find_if(threads, test);
  return first != threads.end() && std::none_of(first + 1, threads.end(), test) ? std::optional(first->thread->id)
                                                                                : std::nullopt;
}

const Module* module_of(ProcessImage& image, const RawFrame& frame) {
  return image.module_at(Unwinder(image).place(frame));
}

/// The return addresses of the calls that run between the waiter's __cxa_guard_acquire and its __cxa_guard_release.
std::set<Address> calls_of_initialiser(ProcessImage& image, const RawStack& stack, std::size_t caller) {
  const FlowGraph graph(image, code_of_frame(image, stack, caller));
  const auto acquire = call_in(image, stack.frames[caller]);
  const auto start = acquire ? graph.index_of(acquire->address) : std::nullopt;
  if (!start) return {};
  const auto is_guard_call = [&](std::size_t index) {
    const auto target = graph[index].operation == Operation::call ? callee_of(image, graph[index], {}) : std::nullopt;
    // A stub that has never been called does not yet lead to its function.
    return target && contains(code_label(image, *target), "__cxa_guard_");
  };
  std::vector<std::vector<std::size_t>> successors(graph.size());
  for (std::size_t index = 0; index < graph.size(); ++index) {
    for (const std::size_t before : graph.predecessors(index)) successors[before].push_back(index);
  }
  // The initialiser is what only the acquiring path runs: the entry cannot reach it without passing that call.
  const auto reached_from = [&](std::size_t from, const std::function<bool(std::size_t)>& stops_at) {
    std::vector<bool> reached(graph.size());
    for (std::vector<std::size_t> pending{from}; !pending.empty();) {
      const std::size_t next = pending.back();
      pending.pop_back();
      for (const std::size_t after : successors[next]) {
        if (!reached[after] && !stops_at(after)) pending.push_back(after);
        reached[after] = true;
      }
    }
    return reached;
  };
  const auto entry = graph.index_of(graph.code().entry);
  if (!entry) return {};
  const std::vector<bool> inside = reached_from(*start, is_guard_call);
  const std::vector<bool> outside = reached_from(*entry, [&](std::size_t index) { return index == *start; });
  std::set<Address> calls;
  for (std::size_t index = 0; index < graph.size(); ++index) {
    if (inside[index] && !outside[index] && graph[index].operation == Operation::call) calls.insert(graph[index].end());
  }
  return calls;
}

std::optional<ThreadId> initialising_thread(ProcessImage& image, std::span<const ParkedThread> threads,
                                            const ParkedThread& waiter) {
  const std::vector<RawFrame>& frames = waiter.stack.frames;
  const auto top = std::span(frames).first(std::min<std::size_t>(frames.size(), 8));
  const auto caller = std::ranges::find_if(
      top, [&](const RawFrame& frame) { return called_name(image, frame) == "__cxa_guard_acquire"; });
  if (caller == top.end()) return std::nullopt;
  const std::set<Address> calls = calls_of_initialiser(image, waiter.stack, caller - top.begin());
  const Unwinder unwinder(image);
  return only_thread(threads, [&](const ParkedThread& other) {
    return std::ranges::any_of(other.stack.frames,
                               [&](const RawFrame& frame) { return calls.contains(unwinder.pc(frame)); });
  });
}

/// pthread_once keeps the control's address in its frame while it calls the routine, to reset it on cancellation.
bool runs_once_routine(ProcessImage& image, const ParkedThread& thread, const RawFrame& waiting_code, Address control) {
  const auto function = image.function_at(Unwinder(image).place(waiting_code));
  const std::vector<RawFrame>& frames = thread.stack.frames;
  for (std::size_t i = 1; function && i < frames.size(); ++i) {
    const bool calls_routine = function->contains(Unwinder(image).place(frames[i])) &&
                               Unwinder(image).pc(frames[i]) != Unwinder(image).pc(waiting_code);
    if (calls_routine && std::ranges::count(words_of_frames(image, thread.own_stack(image), i, i + 1), control) > 0)
      return true;
  }
  return false;
}

/// The function through which a frame entered the library under it. Either may have left by a tail call.
std::string entry_of(ProcessImage& image, const RawStack& stack, std::size_t caller) {
  const RawFrame& outer = stack.frames[caller];
  const auto call = call_in(image, outer);
  const auto callee = call ? callee_of(image, *call, outer.registers) : std::nullopt;
  const bool is_direct = callee && image.module_at(*callee) == module_of(image, stack.frames[caller - 1]);
  return std::string(
      public_name(code_label(image, is_direct ? *callee : Unwinder(image).place(stack.frames[caller - 1]))));
}

/// Whether the thread is inside a function of `libc` that takes the same lock as the waiter's, other than to wait for
/// it.
bool is_inside(ProcessImage& image, const ParkedThread& thread, const Module* libc, const ParkedThread& waiter,
               const LibraryWait& wait) {
  const std::vector<RawFrame>& frames = thread.stack.frames;
  bool is_waiting = thread.futex && waiter.futex && thread.futex->address == waiter.futex->address;
  for (std::size_t i = 1; i < frames.size(); ++i) {
    if (module_of(image, frames[i - 1]) != libc || module_of(image, frames[i]) == libc || !frames[i].after_call)
      continue;
    if (!std::exchange(is_waiting, false) &&
        share_a_lock(entry_of(image, waiter.stack, wait.caller), entry_of(image, thread.stack, i)))
      return true;
  }
  return false;
}

/// A member of an OpenMP team runs the program's code under one of the runtime's frames.
bool is_short_of_barrier(const ParkedThread& thread, const ParkedThread& waiter) {
  if (thread.futex && waiter.futex && thread.futex->address == waiter.futex->address) return false;
  const auto own = std::ranges::find_if_not(*thread.frames, is_waiting_library);
  return std::any_of(own, thread.frames->end(), [](const Frame& frame) {
    return frame.module.starts_with("libgomp") || frame.module.starts_with("libomp");
  });
}

}  // namespace

std::optional<ThreadId> owner_by_stacks(ProcessImage& image, std::span<const ParkedThread> threads,
                                        const ParkedThread& waiter, const LibraryWait& wait) {
  using enum Wait::Kind;
  if (!waiter.futex) return std::nullopt;
  const std::vector<RawFrame>& frames = waiter.stack.frames;
  if (wait.kind == guard) return initialising_thread(image, threads, waiter);
  if (wait.kind == barrier && !wait.label.empty())
    return only_thread(threads, [&](const ParkedThread& other) { return is_short_of_barrier(other, waiter); });
  if (wait.caller == 0) return std::nullopt;
  if (wait.kind == once) {
    return only_thread(threads, [&](const ParkedThread& other) {
      return std::ranges::any_of(std::span(frames).first(wait.caller), [&](const RawFrame& waiting_code) {
        return runs_once_routine(image, other, waiting_code, waiter.futex->address);
      });
    });
  }
  if (wait.kind != malloc && wait.kind != libc_lock) return std::nullopt;
  // Another thread in malloc may hold another arena's lock, or none, so only a waiter that interrupted itself is named.
  const auto inside = only_thread(threads, [&](const ParkedThread& other) {
    return is_inside(image, other, module_of(image, frames.front()), waiter, wait);
  });
  const auto is_waiting_owner = [&](const ParkedThread& other) {
    return other.thread->id == inside && other.futex && other.futex->address == waiter.futex->address;
  };
  return std::ranges::any_of(threads, is_waiting_owner) ? inside : std::nullopt;
}

}  // namespace inquest
