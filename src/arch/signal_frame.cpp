#include "arch/signal_frame.h"

#include "arch/process_view.h"

namespace inquest {

SignalInfo page_fault_signal(const ProcessView& view, const SignalInfo& info, Address address, Permission needed) {
  if ((info.number == signals::segv || info.number == signals::bus) && info.address == address) return info;
  const Mapping* mapping = view.mapping_at(address);
  if (mapping == nullptr) return {signals::segv, signals::segv_unmapped, address};
  if (mapping->allows(needed) && !mapping->path.empty()) return {signals::bus, signals::bus_no_page, address};
  return {signals::segv, signals::segv_forbidden, address};
}

}  // namespace inquest
