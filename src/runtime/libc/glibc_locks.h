#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "arch/system_call.h"
#include "dump/process_image.h"
#include "model/folded.h"

namespace inquest {

/// Recognises glibc's mutexes, rwlocks and pthread_join from a futex call and the bytes round the futex word.
class GlibcLocks {
 public:
  explicit GlibcLocks(ProcessImage& image);

  std::optional<Wait> identify_wait(const FutexCall& call);

 private:
  bool is_32_bit() const { return image_.architecture().pointer_size == 4; }
  const Thread* thread_with_id(std::uint32_t inner_id);
  void read_ids_from_control_blocks();
  Wait held_by(Wait::Kind kind, Address address, std::uint32_t owner, bool is_shared);
  std::optional<Wait> as_join(Address futex, std::uint32_t expected);
  std::optional<Wait> as_join_by_state(Address futex);
  std::optional<Wait> as_old_rwlock(Address futex, std::uint32_t expected);
  std::optional<Wait> as_mutex(Address address, bool owner_in_futex);
  std::optional<Wait> as_stream_lock(Address address);
  std::optional<Wait> as_rwlock_around(Address futex);
  std::optional<Wait> as_rwlock(Address address);

  ProcessImage& image_;
  std::unordered_map<ThreadId, const Thread*> by_inner_id_;
  std::map<Address, const Thread*> by_thread_pointer_;
  std::optional<bool> has_old_rwlocks_;
  bool has_read_control_blocks_ = false;
};

}  // namespace inquest
