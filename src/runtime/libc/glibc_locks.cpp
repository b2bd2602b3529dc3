// File names in the comments are those of glibc's source, unless they say Linux.

#include "runtime/libc/glibc_locks.h"
#include "runtime/runtime_symbols.h"

#include <utility>
#include "base/text.h"

namespace inquest {
namespace {

/// From Linux's include/uapi/linux/futex.h.
constexpr std::uint32_t futex_wait = 0, futex_lock_pi = 6, futex_wait_bitset = 9, futex_lock_pi2 = 13;
constexpr std::uint32_t futex_waiters = 0x80000000, futex_tid_mask = 0x3fffffff;
/// Linux's PID_MAX_LIMIT.
constexpr std::uint32_t max_thread_id = 1 << 22;

/// The start of struct __pthread_mutex_s (sysdeps/nptl/bits/struct_mutex.h). With 32 bits, `kind` precedes `nusers`.
struct Mutex {
  std::uint32_t lock, count, owner, nusers, kind;
};

/// The start of struct __pthread_rwlock_arch_t (bits/struct_rwlock.h), since glibc 2.25. With 32 bits, `cur_writer`
/// comes last, after a word whose second byte is `shared`.
struct Rwlock {
  std::uint32_t readers, writers, wrphase_futex, writers_futex, pad3, pad4, cur_writer, shared;
};

}  // namespace

GlibcLocks::GlibcLocks(ProcessImage& image) : image_(image) {
  for (const Thread& thread : image.process().threads) by_inner_id_[thread.inner_id] = &thread;
}

std::optional<Wait> GlibcLocks::identify_wait(const FutexCall& call) {
  const auto [address, operation, expected, timed, is_shared] = call;
  const bool inherits_priority = operation == futex_lock_pi || operation == futex_lock_pi2;
  if (!inherits_priority && operation != futex_wait && operation != futex_wait_bitset) return std::nullopt;

  std::optional<Wait> found = inherits_priority ? std::nullopt : as_join(address, expected);
  if (!found && operation == futex_wait_bitset && (expected == 1 || expected == 2)) found = as_join_by_state(address);
  if (!found && operation == futex_wait) found = as_old_rwlock(address, expected);
  if (!found && operation == futex_wait_bitset && (expected == 2 || expected == 3)) found = as_rwlock_around(address);
  // A contended mutex holds 2. A robust or priority-inheritance mutex holds its owner's id instead.
  const bool owner_in_futex = inherits_priority || (expected & futex_waiters) != 0;
  if (!found && (owner_in_futex || (expected == 2 && (operation == futex_wait || timed))))
    found = as_mutex(address, owner_in_futex);
  if (!found && operation == futex_wait && expected == 2) found = as_stream_lock(address);
  if (found) found->timed = timed;
  return found;
}

/// A dump taken from outside a container lists the host's thread ids, whereas locks hold the container's. struct
/// pthread (nptl/descr.h) has the container's id in `tid`. In TLS variant II it starts at the thread pointer with a
/// tcbhead_t (sysdeps/x86_64/nptl/tls.h, sysdeps/i386/nptl/tls.h), whose `self` confirms the layout.
void GlibcLocks::read_ids_from_control_blocks() {
  const Architecture& architecture = image_.architecture();
  if (architecture.tls_variant != TlsVariant::below_thread_pointer) return;
  const std::uint64_t self_offset = 2ULL * architecture.pointer_size, tid_offset = is_32_bit() ? 0x68 : 0x2d0;
  for (const Thread& thread : image_.process().threads) {
    const Address block = thread.registers.or_zero(architecture.thread_pointer);
    if (image_.word(block + self_offset) == block)
      by_inner_id_.try_emplace(image_.value<std::uint32_t>(block + tid_offset).value_or(0), &thread);
  }
}

const Thread* GlibcLocks::thread_with_id(std::uint32_t inner_id) {
  if (!by_inner_id_.contains(inner_id) && !std::exchange(has_read_control_blocks_, true))
    read_ids_from_control_blocks();
  const auto found = by_inner_id_.find(inner_id);
  return inner_id != 0 && found != by_inner_id_.end() ? found->second : nullptr;
}

Wait GlibcLocks::held_by(Wait::Kind kind, Address address, std::uint32_t owner, bool is_shared) {
  const Thread* thread = thread_with_id(owner);
  const Wait::Holder holder = thread != nullptr ? Wait::Holder::thread
                              : is_shared       ? Wait::Holder::other_process
                                                : Wait::Holder::exited;
  return {.kind = kind, .address = address, .holder = holder, .owner = thread != nullptr ? thread->id : owner};
}

/// pthread_join waits for the kernel to clear `tid` in the other thread's struct pthread (nptl/descr.h).
std::optional<Wait> GlibcLocks::as_join(Address futex, std::uint32_t expected) {
  constexpr std::uint64_t max_control_block_size = 4096;
  // Locks wait on values up to 3, so such a value is taken as an id only if a thread is already known to have it.
  const Thread* thread = expected > 3 && expected < max_thread_id ? thread_with_id(expected) : nullptr;
  if (const auto known = by_inner_id_.find(expected); known != by_inner_id_.end()) thread = known->second;
  if (thread == nullptr) return std::nullopt;

  const Architecture& architecture = image_.architecture();
  const Address pointer = thread->registers.or_zero(architecture.thread_pointer);
  const bool block_is_above = architecture.tls_variant == TlsVariant::below_thread_pointer;
  if ((block_is_above ? futex - pointer : pointer - futex) >= max_control_block_size) return std::nullopt;
  return Wait{.kind = Wait::Kind::join, .address = futex, .holder = Wait::Holder::thread, .owner = thread->id};
}

/// Since glibc 2.43 it waits on `joinstate` in the same struct instead, which is 2 while the thread is joinable.
std::optional<Wait> GlibcLocks::as_join_by_state(Address futex) {
  const Architecture& architecture = image_.architecture();
  // The smallest struct pthread, so that a thread-local variable or another thread's stack is never taken for it.
  const std::uint64_t size = is_32_bit() ? 1024 : 1792;
  if (by_thread_pointer_.empty()) {
    for (const Thread& thread : image_.process().threads)
      by_thread_pointer_[thread.registers.or_zero(architecture.thread_pointer)] = &thread;
  }
  const bool block_is_above = architecture.tls_variant == TlsVariant::below_thread_pointer;
  const auto found = by_thread_pointer_.upper_bound(block_is_above ? saturating_sub(futex, size) : futex);
  if (found == by_thread_pointer_.end() || (block_is_above ? futex - found->first : found->first - futex) >= size)
    return std::nullopt;
  return Wait{.kind = Wait::Kind::join, .address = futex, .holder = Wait::Holder::thread, .owner = found->second->id};
}

/// Before glibc 2.25 a reader sleeps on `readers_wakeup` and a writer on `writer_wakeup`, having counted itself as
/// queued.
std::optional<Wait> GlibcLocks::as_old_rwlock(Address futex, std::uint32_t expected) {
  struct OldRwlock {
    std::uint32_t lock, readers, readers_wakeup, writer_wakeup, readers_queued, writers_queued, writer, shared;
  };
  const Address address = (futex - offsetof(OldRwlock, readers_wakeup)) & ~Address{7};
  if (!has_old_rwlocks_)
    has_old_rwlocks_ =
        !is_32_bit() && find_runtime_symbol(image_, "__malloc_hook") && !find_runtime_symbol(image_, "explicit_bzero");
  const auto lock = *has_old_rwlocks_ ? image_.value<OldRwlock>(address) : std::nullopt;
  if (!lock) return std::nullopt;
  const bool is_reader = futex % 8 == 0;
  const std::uint32_t queued = is_reader ? lock->readers_queued : lock->writers_queued;
  if (lock->lock != 0 || (lock->shared & ~128U) > 1 || queued == 0 || queued > image_.process().threads.size() ||
      (is_reader ? lock->readers_wakeup : lock->writer_wakeup) != expected ||
      (lock->writer != 0) == (lock->readers != 0))
    return std::nullopt;
  if (lock->writer == 0) return Wait{.kind = Wait::Kind::rwlock, .address = address, .holder = Wait::Holder::readers};
  if (thread_with_id(lock->writer) == nullptr) return std::nullopt;
  return held_by(Wait::Kind::rwlock, address, lock->writer, false);
}

/// glibc's internal locks wait in the same way but record no owner, so the other fields must be plausible too.
std::optional<Wait> GlibcLocks::as_mutex(Address address, bool owner_in_futex) {
  // PTHREAD_MUTEX_PSHARED_BIT and PTHREAD_MUTEX_ROBUST_NORMAL_NP, in pthreadP.h.
  constexpr std::uint32_t pshared = 0x80, robust = 0x10, max_kind = 0x3ff, max_users = 1 << 14;
  auto mutex = image_.value<Mutex>(address);
  if (mutex && is_32_bit()) std::swap(mutex->nusers, mutex->kind);
  if (!mutex || mutex->lock == 0 || mutex->nusers == 0 || mutex->nusers > max_users || mutex->kind > max_kind)
    return std::nullopt;
  const std::uint32_t owner = owner_in_futex ? mutex->lock & futex_tid_mask : mutex->owner;
  if (owner == 0 || owner >= max_thread_id) return std::nullopt;
  // glibc sets the shared bit on every robust mutex, so there it says nothing.
  const Module* module = image_.module_at(address);
  const bool is_loaders = module != nullptr && base_name(module->path).starts_with("ld-");
  return held_by(is_loaders ? Wait::Kind::loader : Wait::Kind::mutex, address, owner,
                 (mutex->kind & (pshared | robust)) == pshared);
}

/// _IO_lock_t (sysdeps/nptl/stdio-lock.h) holds its owner's struct pthread, which is at or just below its thread
/// pointer.
std::optional<Wait> GlibcLocks::as_stream_lock(Address address) {
  constexpr std::uint32_t max_depth = 1000;
  constexpr std::uint64_t max_control_block_size = 4096;
  const Architecture& architecture = image_.architecture();
  const Address owner = image_.word(address + 8).value_or(0);
  if (owner == 0 || image_.value<std::uint32_t>(address + 4) > max_depth) return std::nullopt;
  const std::uint64_t reach = architecture.tls_variant == TlsVariant::below_thread_pointer ? 0 : max_control_block_size;
  for (const Thread& thread : image_.process().threads) {
    if (thread.registers.or_zero(architecture.thread_pointer) - owner <= reach)
      return Wait{.kind = Wait::Kind::stdio, .address = address, .holder = Wait::Holder::thread, .owner = thread.id};
  }
  return std::nullopt;
}

/// A waiter sleeps on either `wrphase_futex` or `writers_futex`. With 64 bits, the lock's alignment shows which.
std::optional<Wait> GlibcLocks::as_rwlock_around(Address futex) {
  const Address by_phase = futex - offsetof(Rwlock, wrphase_futex);
  if (!is_32_bit()) return as_rwlock(by_phase & ~Address{7});
  const auto found = as_rwlock(by_phase);
  return found ? found : as_rwlock(futex - offsetof(Rwlock, writers_futex));
}

std::optional<Wait> GlibcLocks::as_rwlock(Address address) {
  // PTHREAD_RWLOCK_WRPHASE, PTHREAD_RWLOCK_WRLOCKED and PTHREAD_RWLOCK_READER_SHIFT, in pthreadP.h.
  constexpr std::uint32_t write_phase = 1, write_locked = 2, reader_shift = 3;
  auto lock = image_.value<Rwlock>(address);
  if (lock && is_32_bit()) lock->cur_writer = std::exchange(lock->shared, lock->cur_writer >> 8 & 0xff);
  if (!lock || lock->pad3 != 0 || lock->pad4 != 0 || lock->shared > 1 || lock->wrphase_futex > 3 ||
      lock->writers_futex > 3 || (lock->readers & write_locked) == 0 || lock->cur_writer >= max_thread_id) {
    return std::nullopt;
  }
  if ((lock->readers & write_phase) != 0 && lock->cur_writer != 0)
    return held_by(Wait::Kind::rwlock, address, lock->cur_writer, lock->shared != 0);
  const bool is_read_locked = (lock->readers & write_phase) == 0 && lock->readers >> reader_shift > 0;
  return Wait{.kind = Wait::Kind::rwlock,
              .address = address,
              .holder = is_read_locked ? Wait::Holder::readers : Wait::Holder::not_shown};
}

}  // namespace inquest
