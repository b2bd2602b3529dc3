#include "stacks/waits.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "unwind/symbolize.h"

namespace inquest {
namespace {

constexpr std::uint32_t plain_wait = 0, lock_pi = 6, wait_bitset = 9, lock_pi2 = 13;
constexpr std::uint32_t has_waiters = 0x80000000, owner_bits = 0x3fffffff, max_thread_id = 1 << 22;

struct Mutex {
  std::uint32_t lock, count, owner, users, kind;
};

struct ReadWriteLock {
  std::uint32_t readers, writers, phase_futex, writers_futex, padding1, padding2, writer, shared;
};

class WaitReader {
 public:
  explicit WaitReader(ProcessImage& image) : image_(image) {
    for (const Thread& thread : image.process().threads) by_inner_id_[thread.inner_id] = &thread;
  }

  std::optional<Wait> read(const FutexCall& call) {
    const auto [address, operation, expected, timed] = call;
    const bool inherits = operation == lock_pi || operation == lock_pi2;
    if (!inherits && operation != plain_wait && operation != wait_bitset) return std::nullopt;

    std::optional<Wait> found = inherits ? std::nullopt : as_join(address, expected);
    if (!found && operation == wait_bitset && (expected == 2 || expected == 3)) found = as_rwlock_around(address);
    const bool robust = (expected & has_waiters) != 0;
    if (!found && (inherits || robust || (expected == 2 && (operation == plain_wait || timed))))
      found = as_mutex(address, inherits || robust);
    if (found) found->timed = timed;
    return found;
  }

 private:
  bool is_narrow() const { return image_.architecture().pointer_size == 4; }

  /// A dump taken from outside a container lists outer ids, while locks hold inner ones. Each thread's control block
  /// has its inner id, at an offset that has been the same in every glibc for x86.
  const Thread* thread_with(std::uint32_t inner_id) {
    const std::uint64_t self_offset = is_narrow() ? 8 : 0x10, id_offset = is_narrow() ? 0x68 : 0x2d0;
    if (image_.architecture().is_x86() && !by_inner_id_.contains(inner_id) &&
        !std::exchange(read_control_blocks_, true)) {
      for (const Thread& thread : image_.process().threads) {
        const Address block = thread.registers.or_zero(image_.architecture().thread_pointer);
        if (image_.word(block + self_offset) == block)
          by_inner_id_.try_emplace(image_.value<std::uint32_t>(block + id_offset).value_or(0), &thread);
      }
    }
    const auto found = by_inner_id_.find(inner_id);
    return inner_id != 0 && found != by_inner_id_.end() ? found->second : nullptr;
  }

  Wait held_by(Wait::Kind kind, Address address, std::uint32_t owner, bool shared) {
    const Thread* thread = thread_with(owner);
    const Wait::Holder holder = thread != nullptr ? Wait::Holder::thread
                                : shared          ? Wait::Holder::other_process
                                                  : Wait::Holder::exited;
    return {.kind = kind, .address = address, .holder = holder, .owner = thread != nullptr ? thread->id : owner};
  }

  /// pthread_join waits for the kernel to clear the id in the other thread's control block.
  std::optional<Wait> as_join(Address address, std::uint32_t expected) {
    constexpr std::uint64_t control_block_size = 4096;
    const Thread* thread = expected > 3 && expected < max_thread_id ? thread_with(expected) : nullptr;
    if (const auto low = by_inner_id_.find(expected); low != by_inner_id_.end()) thread = low->second;
    if (thread == nullptr) return std::nullopt;
    // On AArch64 the block lies under the thread pointer, rather than above it.
    const Address pointer = thread->registers.or_zero(image_.architecture().thread_pointer);
    if ((image_.architecture().is_x86() ? address - pointer : pointer - address) >= control_block_size)
      return std::nullopt;
    return Wait{.kind = Wait::Kind::join, .address = address, .holder = Wait::Holder::thread, .owner = thread->id};
  }

  /// glibc's internal locks wait in the same way but record no owner, so the rest of the mutex must make sense.
  std::optional<Wait> as_mutex(Address address, bool owner_in_lock) {
    constexpr std::uint32_t kind_bits = 0x3ff, process_shared = 0x80, robust = 0x10, max_users = 1 << 14;
    auto mutex = image_.value<Mutex>(address);
    if (mutex && is_narrow()) std::swap(mutex->users, mutex->kind);
    if (!mutex || mutex->lock == 0 || mutex->users == 0 || mutex->users > max_users || mutex->kind > kind_bits)
      return std::nullopt;
    const std::uint32_t owner = owner_in_lock ? mutex->lock & owner_bits : mutex->owner;
    if (owner == 0 || owner >= max_thread_id) return std::nullopt;
    return held_by(Wait::Kind::mutex, address, owner, (mutex->kind & (process_shared | robust)) == process_shared);
  }

  /// Waiters sleep on one of two neighbouring words, 8 or 12 bytes in.
  std::optional<Wait> as_rwlock_around(Address futex) {
    if (!is_narrow()) return as_rwlock((futex - 8) & ~Address{7});
    const auto found = as_rwlock(futex - 8);
    return found ? found : as_rwlock(futex - 12);
  }

  std::optional<Wait> as_rwlock(Address address) {
    constexpr std::uint32_t write_phase = 1, write_locked = 2, reader_shift = 3;
    auto lock = image_.value<ReadWriteLock>(address);
    // On i386 the writer comes last, after a word whose second byte says whether the lock is shared.
    if (lock && is_narrow()) lock->writer = std::exchange(lock->shared, lock->writer >> 8 & 0xff);
    if (!lock || lock->padding1 != 0 || lock->padding2 != 0 || lock->shared > 1 || lock->phase_futex > 3 ||
        lock->writers_futex > 3 || (lock->readers & write_locked) == 0 || lock->writer >= max_thread_id) {
      return std::nullopt;
    }
    if ((lock->readers & write_phase) != 0 && lock->writer != 0)
      return held_by(Wait::Kind::rwlock, address, lock->writer, lock->shared != 0);
    const bool read_held = (lock->readers & write_phase) == 0 && lock->readers >> reader_shift > 0;
    return Wait{.kind = Wait::Kind::rwlock,
                .address = address,
                .holder = read_held ? Wait::Holder::readers : Wait::Holder::not_shown};
  }

  ProcessImage& image_;
  std::unordered_map<ThreadId, const Thread*> by_inner_id_;
  bool read_control_blocks_ = false;
};

}  // namespace

std::optional<FutexCall> futex_call_in(ProcessImage& image, const RawStack& stack) {
  for (const RawFrame& frame : stack.frames) {
    if (const auto call = frame.after_call ? std::nullopt : futex_call(image, frame.registers)) return call;
  }
  return std::nullopt;
}

std::vector<Wait> find_waits(ProcessImage& image, const std::vector<std::optional<FutexCall>>& calls) {
  std::vector<Wait> waits;
  WaitReader reader(image);
  for (std::size_t i = 0; i < calls.size(); ++i) {
    auto found = calls[i] ? reader.read(*calls[i]) : std::nullopt;
    if (!found) continue;
    found->thread = image.process().threads[i].id;
    if (found->kind != Wait::Kind::join) found->name = variable_name(image, found->address);
    waits.push_back(std::move(*found));
  }
  return waits;
}

std::vector<Deadlock> find_deadlocks(const std::vector<Wait>& waits) {
  std::map<ThreadId, const Wait*> edges;
  for (const Wait& wait : waits) {
    if (wait.holder == Wait::Holder::thread && !wait.timed) edges[wait.thread] = &wait;
  }
  // A thread waits for one other, so each path either ends or runs into one cycle.
  constexpr std::size_t on_path = SIZE_MAX, ends = SIZE_MAX - 1;
  std::unordered_map<ThreadId, std::size_t> leads_to;
  std::vector<Deadlock> deadlocks;
  for (const auto& [start, first_edge] : edges) {
    std::vector<ThreadId> path;
    ThreadId at = start;
    for (; edges.contains(at) && leads_to.try_emplace(at, on_path).second; at = edges.at(at)->owner) path.push_back(at);
    std::size_t outcome = leads_to.contains(at) ? leads_to[at] : ends;
    auto queue_end = path.end();
    if (outcome == on_path) {
      outcome = deadlocks.size();
      queue_end = std::find(path.begin(), path.end(), at);
      std::rotate(queue_end, std::min_element(queue_end, path.end()), path.end());
      Deadlock& deadlock = deadlocks.emplace_back();
      for (auto member = queue_end; member != path.end(); ++member) deadlock.cycle.push_back(*edges.at(*member));
    }
    for (const ThreadId thread : path) leads_to[thread] = outcome;
    if (outcome != ends) deadlocks[outcome].queued.insert(deadlocks[outcome].queued.end(), path.begin(), queue_end);
  }
  for (Deadlock& deadlock : deadlocks) std::sort(deadlock.queued.begin(), deadlock.queued.end());
  return deadlocks;
}

}  // namespace inquest
