#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dump/process_image.h"
#include "signature/runtime_frames.h"
#include "unwind/unwinder.h"

namespace inquest {

/// Whether a signal handler ran between the fault and the dump, and where.
enum class Handler : std::uint8_t { none, same_stack, alternate_stack, returned };

/// The original fault. If a handler of fatal signals ran, the dump's notes describe the handler instead.
struct Fault {
  /// An index into the process's threads.
  std::size_t thread = 0;
  std::optional<SignalInfo> signal;
  /// An instruction caused it, rather than a process or the kernel sending it.
  bool by_instruction = false;
  Registers registers;
  /// Starts at the fault, without any handler's frames.
  RawStack stack;
  Handler handler = Handler::none;
  std::size_t threads_in_handler = 0;
  std::vector<std::string> evidence;
};

/// `stacks` holds each thread's whole stack.
Fault find_original_fault(ProcessImage& image, const RuntimeFrames& runtime, const std::vector<RawStack>& stacks);

}  // namespace inquest
