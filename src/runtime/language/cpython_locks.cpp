#include "runtime/language/cpython_locks.h"

#include <algorithm>
#include <set>

#include "arch/architecture.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

/// The start of _gil_runtime_state (Include/internal/pycore_gil.h). Two condition variables and two mutexes follow.
struct GilState {
  std::uint64_t interval, last_holder;
  std::int32_t locked, padding;
  std::uint64_t switch_number;
};
constexpr std::uint64_t end_of_first_condition = sizeof(GilState) + 48, gil_size = end_of_first_condition + 144;

}  // namespace

/// It is within _PyRuntime in every version, at an offset that changes even between patch releases.
Address CPythonLocks::gil() {
  constexpr std::size_t max_runtime_size = 512 << 10;
  constexpr std::uint64_t max_interval = 1'000'000'000;
  if (gil_) return *gil_;
  gil_ = 0;
  std::set<Address> states;
  for (const auto& [id, state] : states_) states.insert(state);
  const Bytes runtime = image_.peek_up_to(runtime_, max_runtime_size);
  for (std::size_t at = 0; *gil_ == 0 && at + sizeof(GilState) <= runtime.size(); at += 8) {
    const auto state = ByteReader(runtime, "").seek(at).read<GilState>();
    // A list of thread states also follows a small number, but no count of switches follows that.
    if (state.interval > 0 && state.interval <= max_interval && (state.locked & ~1) == 0 && state.padding == 0 &&
        state.switch_number > 0 && state.switch_number >> 40 == 0 && states.contains(state.last_holder))
      gil_ = runtime_ + at;
  }
  return *gil_;
}

std::optional<ThreadId> CPythonLocks::thread_with(Address pthread_id) const {
  for (const Thread& thread : image_.process().threads) {
    if (thread.registers.or_zero(image_.architecture().thread_pointer) - pthread_id <= max_pthread_size)
      return thread.id;
  }
  return std::nullopt;
}

std::optional<ThreadId> CPythonLocks::gil_holder() {
  const auto state = gil() != 0 ? image_.value<GilState>(gil()) : std::nullopt;
  if (!state || state->locked != 1) return std::nullopt;
  const auto holder = std::ranges::find_if(states_, [&](const auto& one) { return one.second == state->last_holder; });
  return holder != states_.end() ? thread_with(holder->first) : std::nullopt;
}

/// A waiter for a PyMutex, as most locks are since 3.13, has the mutex's address just before its own semaphore
/// (Python/parking_lot.c). Any other lock is `self` in one of the C functions above the Python frame, and points at its
/// semaphore. An RLock's second member is its owner.
std::optional<Wait> CPythonLocks::lock_object(const ParkedThread& thread, std::size_t machine_frames) {
  const Address futex = thread.futex->address;
  const auto is_lock = [&](Address object) {
    const std::string& type = objects_.type_name(object);
    return type == "_thread.RLock" || type == "_thread.lock";
  };
  Address object = objects_.field(futex - 8, 0) - objects_.header_size();
  if (!is_lock(object)) {
    const std::vector<Address> words = words_of_frames(image_, thread.own_stack(image_), 0, machine_frames);
    const auto found = std::ranges::find_if(
        words, [&](Address word) { return is_lock(word) && objects_.field(word, objects_.header_size()) == futex; });
    if (found == words.end()) return std::nullopt;
    object = *found;
  }
  Wait wait{.kind = Wait::Kind::ownerless_lock, .address = object, .label = "Python Lock"};
  if (objects_.type_name(wait.address) == "_thread.lock") return wait;
  const auto owner = thread_with(objects_.field(wait.address, objects_.header_size() + 8));
  return Wait{.kind = Wait::Kind::python_rlock,
              .address = wait.address,
              .holder = owner ? Wait::Holder::thread : Wait::Holder::not_shown,
              .owner = owner.value_or(0)};
}

std::optional<Wait> CPythonLocks::identify_wait(const ParkedThread& thread) {
  const FutexCall& futex = *thread.futex;
  if (gil() != 0 && futex.address - gil() < gil_size) {
    // A waiter wakes every few milliseconds to ask for the GIL, and then waits again.
    const auto holder = futex.address - gil() < end_of_first_condition ? gil_holder() : std::nullopt;
    const bool is_held = holder && holder != thread.thread->id;
    return Wait{.kind = Wait::Kind::gil,
                .address = gil(),
                .name = "GIL",
                .holder = is_held ? Wait::Holder::thread : Wait::Holder::anyone,
                .owner = is_held ? holder.value_or(0) : 0};
  }
  const std::vector<Frame>& frames = *thread.frames;
  const auto python = std::ranges::find_if(frames, &Frame::is_interpreted);
  if (python == frames.end() || futex.is_shared) return std::nullopt;
  std::optional<Wait> wait;
  // `threading` builds its conditions and its joins on a lock that the waiter itself has taken.
  const bool is_of_threading = python->file.ends_with("/threading.py");
  if (is_of_threading && python->function == "wait") {
    wait = Wait{.kind = Wait::Kind::condition, .address = futex.address};
  } else if (is_of_threading && (python->function == "join" || python->function == "_wait_for_tstate_lock" ||
                                 python->function == "_shutdown")) {
    wait = Wait{.kind = Wait::Kind::join, .address = futex.address};
  } else {
    const auto [known, is_new] = by_futex_.try_emplace(futex.address);
    if (is_new) known->second = lock_object(thread, machine_frame_index(frames, python - frames.begin()) + 1);
    wait = known->second;
  }
  if (wait) wait->timed = futex.timed;
  return wait;
}

}  // namespace inquest
