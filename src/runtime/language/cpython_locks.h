#pragma once

#include <map>

#include "model/wait.h"
#include "runtime/language/cpython_objects.h"
#include "runtime/waiting/parked_thread.h"

namespace inquest {

/// Recognises waits for the GIL and for the locks of `threading`.
class CPythonLocks {
 public:
  /// `states` has each PyThreadState by its pthread_t. It and `objects` must outlive this object.
  CPythonLocks(ProcessImage& image, CPythonObjects& objects, Address runtime,
               const std::multimap<Address, Address>& states)
      : image_(image), objects_(objects), runtime_(runtime), states_(states) {}

  std::optional<Wait> identify_wait(const ParkedThread& thread);
  std::optional<ThreadId> gil_holder();

 private:
  Address gil();
  std::optional<ThreadId> thread_with(Address pthread_id) const;
  std::optional<Wait> lock_object(const ParkedThread& thread, std::size_t machine_frames);

  ProcessImage& image_;
  CPythonObjects& objects_;
  Address runtime_;
  const std::multimap<Address, Address>& states_;
  std::optional<Address> gil_;
  std::map<Address, std::optional<Wait>> by_futex_;
};

}  // namespace inquest
