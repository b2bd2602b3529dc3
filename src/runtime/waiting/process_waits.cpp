#include "runtime/waiting/process_waits.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "code/call_arguments.h"
#include "runtime/runtimes.h"
#include "runtime/waiting/unrecorded_owners.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

using enum Wait::Kind;

/// From Linux's include/uapi/linux/futex.h.
constexpr std::uint32_t futex_wait = 0, futex_lock_pi = 6, futex_wait_bitset = 9;

class WaitFinder {
 public:
  WaitFinder(ProcessImage& image, ThreadFrames& languages, std::span<const ParkedThread> threads)
      : image_(image), languages_(languages), threads_(threads), runtimes_(identify_runtimes(image)) {}

  std::optional<Wait> wait_of(const ParkedThread& thread) {
    const auto [known, is_new] = by_frames_.try_emplace(thread.frames);
    if (is_new) known->second = library_wait_of(image_, thread);
    const std::optional<LibraryWait>& library = known->second;
    if (library && library->kind == spin_lock) return spinning(thread, *library);
    if (!thread.futex) return std::nullopt;
    std::optional<Wait> wait = languages_.identify_wait(thread);
    if (!wait && (!library || !library->is_foreign)) wait = runtimes_.libc->identify_wait(*thread.futex);
    if (!wait && library && library->kind == mutex) wait = refused_mutex(thread, *library);
    if (!wait) wait = without_recorded_owner(thread, library);
    if (!wait) return std::nullopt;
    if (wait->holder == Wait::Holder::not_shown && !is_asleep(thread)) wait->course = Wait::Course::passing;
    // No other thread can be the reader.
    if (wait->holder == Wait::Holder::readers && threads_.size() == 1 && !thread.futex->is_shared) {
      wait->holder = Wait::Holder::thread;
      wait->owner = thread.thread->id;
    }
    if (wait->kind != join && wait->name.empty()) wait->name = variable_name(image_, wait->address);
    return wait;
  }

 private:
  /// Threads are not all stopped at once, so another may have changed the word since this one was.
  bool is_asleep(const ParkedThread& thread) {
    return was_interrupted_in_system_call(image_, thread.thread->registers) &&
           image_.value<std::uint32_t>(thread.futex->address) == thread.futex->expected;
  }

  Wait spinning(const ParkedThread& thread, const LibraryWait& library) {
    Wait wait{.kind = spin_lock, .label = std::string(library.label)};
    if (library.entry != "pthread_spin_lock") {
      // TBB yields the CPU only once it has spun in vain.
      if (!contains(thread.frames->front().function, "sched_yield")) wait.course = Wait::Course::passing;
      return wait;
    }
    wait.return_address = Unwinder(image_).pc(thread.stack.frames[library.caller]);
    wait.address = call_argument(image_, thread.own_stack(image_), library.caller - 1, 0, 8).value_or(0);
    wait.name = variable_name(image_, wait.address);
    return wait;
  }

  /// Where the kernel refuses a priority-inheritance mutex as a deadlock, glibc sleeps for ever on a word of its own.
  std::optional<Wait> refused_mutex(const ParkedThread& thread, const LibraryWait& library) {
    if (thread.futex->expected != 0 || library.caller == 0) return std::nullopt;
    const unsigned size = image_.architecture().pointer_size;
    if (const auto address = call_argument(image_, thread.own_stack(image_), library.caller - 1, 0, size))
      return runtimes_.libc->identify_wait({*address, futex_lock_pi, 0, thread.futex->timed});
    return Wait{.kind = mutex, .timed = thread.futex->timed};
  }

  std::optional<Wait> without_recorded_owner(const ParkedThread& thread, const std::optional<LibraryWait>& library) {
    const FutexCall& futex = *thread.futex;
    if (futex.operation != futex_wait && futex.operation != futex_wait_bitset) return std::nullopt;
    Wait wait{.kind = library ? library->kind : condition, .address = futex.address, .timed = futex.timed};
    // libstdc++ does not mark its own futexes as private.
    if (futex.is_shared && wait.kind != guard && wait.kind != future) wait.holder = Wait::Holder::anyone;
    if (!library) return wait;
    wait.label = library->label;
    if (wait.label.starts_with("Abseil") || wait.label.starts_with("TBB") || wait.label.starts_with("Java")) {
      const unsigned size = image_.architecture().pointer_size;
      wait.address =
          library->method ? call_argument(image_, thread.own_stack(image_), *library->method, 0, size).value_or(0) : 0;
    }
    const auto [owner, is_new] = owners_.try_emplace(futex.address);
    if (is_new) owner->second = owner_by_stacks(image_, threads_, thread, *library);
    if (owner->second) wait.holder = Wait::Holder::thread;
    wait.owner = owner->second.value_or(0);
    return wait;
  }

  ProcessImage& image_;
  ThreadFrames& languages_;
  std::span<const ParkedThread> threads_;
  Runtimes runtimes_;
  std::map<const std::vector<Frame>*, std::optional<LibraryWait>> by_frames_;
  std::map<Address, std::optional<ThreadId>> owners_;
};

}  // namespace

std::vector<std::optional<Wait>> waits_in_process(ProcessImage& image, ThreadFrames& languages,
                                                  std::span<const ParkedThread> threads) {
  WaitFinder finder(image, languages, threads);
  std::vector<std::optional<Wait>> waits;
  waits.reserve(threads.size());
  for (const ParkedThread& thread : threads) {
    if (std::optional<Wait>& wait = waits.emplace_back(finder.wait_of(thread))) wait->thread = thread.thread->id;
  }
  return waits;
}

}  // namespace inquest
