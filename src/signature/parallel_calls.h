#pragma once

#include <optional>
#include <string>

#include "model/frame.h"
#include "model/wait.h"

namespace inquest {

/// A call in which one rank may wait for others.
struct ParallelCall {
  /// "MPI_Barrier", "torch.distributed.all_reduce".
  std::string name;
  /// Nothing for a call that does not wait, or is not known.
  std::optional<Wait::Kind> kind;
  /// Which arguments of the C function these are; -1 if it has none. The tag follows the peer.
  int peer = -1;
  int communicator = -1;
};

/// `name` is the frame's bare name.
std::optional<ParallelCall> parallel_call_of(const Frame& frame, std::string_view name);

/// Whether the frame is of a library that only waits or communicates for the program, or of a runtime.
bool is_waiting_library(const Frame& frame);

}  // namespace inquest
