#include "dump/live/return_watch.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch/architecture.h"

namespace inquest {

std::optional<ReturnWatch> ReturnWatch::start(ThreadId thread, Address address) {
  const Architecture& architecture = *host_architecture();
  perf_event_attr event{};
  event.type = PERF_TYPE_BREAKPOINT;
  event.size = sizeof event;
  event.bp_type = HW_BREAKPOINT_X;
  event.bp_addr = address;
  event.bp_len = architecture.instruction_alignment > 1 ? architecture.instruction_alignment : sizeof(long);
  event.exclude_kernel = event.exclude_hv = 1;
  const long descriptor = syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
  return descriptor < 0 ? std::nullopt : std::optional(ReturnWatch(File(static_cast<int>(descriptor))));
}

bool ReturnWatch::was_reached() const {
  std::uint64_t count = 0;
  return read(counter_.descriptor(), &count, sizeof count) != sizeof count || count > 0;
}

}  // namespace inquest
