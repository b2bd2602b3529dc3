#include "model/without_memory.h"

#include <algorithm>
#include <array>
#include <utility>

namespace inquest {
namespace {

/// The measurements that are not copies of words of memory.
constexpr auto allowed_measurements = std::to_array<std::string_view>({"pc",
                                                                       "sp",
                                                                       "stack_alignment",
                                                                       "instruction",
                                                                       "mnemonic",
                                                                       "access",
                                                                       "fault_region",
                                                                       "pc_region",
                                                                       "pc_below_sp",
                                                                       "return_address_at_sp",
                                                                       "frame_pointer_valid",
                                                                       "handler",
                                                                       "dead_signal_frames",
                                                                       "exception_in_flight",
                                                                       "exception_type",
                                                                       "threads_in_handler",
                                                                       "thread_count",
                                                                       "other_threads",
                                                                       "frame_count",
                                                                       "cpu",
                                                                       "cpu_vendor",
                                                                       "cpu_family",
                                                                       "cpu_model",
                                                                       "cpu_stepping",
                                                                       "code_modified",
                                                                       "origin",
                                                                       "reported_by",
                                                                       "stack_damaged"});

Frame allowed_part(Frame frame) {
  return {.address = frame.address,
          .module = std::move(frame.module),
          .module_offset = frame.module_offset,
          .function = std::move(frame.function),
          .aliases = std::move(frame.aliases),
          .file = std::move(frame.file),
          .line = frame.line,
          .inlined = frame.inlined,
          .trust = frame.trust,
          .language = frame.language,
          .in_static_libc = frame.in_static_libc,
          .is_from_log = frame.is_from_log};
}

ThreadStack allowed_part(ThreadStack thread) {
  for (Frame& frame : thread.frames) frame = allowed_part(std::move(frame));
  return {.id = thread.id,
          .name = std::move(thread.name),
          .frames = std::move(thread.frames),
          .incomplete = std::move(thread.incomplete)};
}

Origin allowed_part(Origin origin) {
  return {.kind = std::move(origin.kind),
          .name = std::move(origin.name),
          .expression = std::move(origin.expression),
          .function = std::move(origin.function),
          .file = std::move(origin.file),
          .line = origin.line,
          .is_from_runtime = origin.is_from_runtime};
}

Process allowed_part(Process process) {
  return {.architecture = process.architecture,
          .pid = process.pid,
          .command = std::move(process.command),
          .started_as = std::move(process.started_as),
          .is_from_minidump = process.is_from_minidump,
          .signal = process.signal,
          .system = process.system,
          .exception = std::move(process.exception),
          .threads = std::move(process.threads),
          .mappings = std::move(process.mappings),
          .modules = std::move(process.modules),
          .mappings_are_complete = process.mappings_are_complete,
          .auxiliary = std::move(process.auxiliary),
          .warnings = std::move(process.warnings),
          .labels = std::move(process.labels),
          .time = process.time};
}

Derived allowed_part(Derived derived) {
  for (ThreadStack& thread : derived.threads) thread = allowed_part(std::move(thread));
  std::erase_if(derived.measurements,
                [](const auto& entry) { return std::ranges::count(allowed_measurements, entry.first) == 0; });
  return {.analyser_version = derived.analyser_version,
          .is_from_text = derived.is_from_text,
          .pid = derived.pid,
          .account = std::move(derived.account),
          .program = std::move(derived.program),
          .modules = std::move(derived.modules),
          .signal = std::move(derived.signal),
          .signal_code = std::move(derived.signal_code),
          .fault_address = derived.fault_address,
          .sender_pid = derived.sender_pid,
          .architecture = derived.architecture,
          .registers = derived.registers,
          .mechanism = std::move(derived.mechanism),
          .confidence = derived.confidence,
          .summary = std::move(derived.summary),
          .evidence = std::move(derived.evidence),
          .message = std::move(derived.message),
          .site = std::move(derived.site),
          .site_module = std::move(derived.site_module),
          .suspect_module = std::move(derived.suspect_module),
          .identity = std::move(derived.identity),
          .origin = derived.origin ? std::optional(allowed_part(std::move(*derived.origin))) : std::nullopt,
          .threads = std::move(derived.threads),
          .measurements = std::move(derived.measurements),
          .warnings = std::move(derived.warnings)};
}

}  // namespace

Case without_memory(Case full) {
  return {.id = std::move(full.id),
          .circumstances = std::move(full.circumstances),
          .observed = {.process = allowed_part(std::move(full.observed.process))},
          .derived = allowed_part(std::move(full.derived))};
}

Case without_machine_state(Case full) {
  Case reduced = without_memory(std::move(full));
  reduced.observed.process.threads.clear();
  reduced.derived.registers = {};
  reduced.derived.measurements.clear();
  return reduced;
}

}  // namespace inquest
