#pragma once

#include <string>

#include "signature/parallel_calls.h"
#include "signature/runtime_frames.h"
#include "stacks/thread_table.h"

namespace inquest {

struct ThreadActivity {
  Activity activity = Activity::unknown;
  /// "MPI_Barrier", if the thread is inside an MPI call.
  std::string mpi_call;
  /// The index of the program's innermost frame. The frames before it belong to the waiting function or to the MPI
  /// library, and vary between samples.
  std::size_t own_start = 0;
  std::optional<ParallelCall> call;
};

/// Classifies a stack by the names of well-known waiting functions.
ThreadActivity what_is_it_doing(const ThreadTable& table, StackId stack);

/// The same, with what a log, a lock or the kernel has stated.
Activity activity_of_thread(const ThreadTable& table, const ThreadRow& thread);

/// The program's own frames, innermost first. Where there are Python frames, they stand for the program.
std::vector<const FrameRow*> own_frames(const ThreadTable& table, StackId stack,
                                        const RuntimeFrames& runtime = RuntimeFrames::built_in());
/// The first of those, with its line.
std::string own_site(const ThreadTable& table, StackId stack, const RuntimeFrames& runtime = RuntimeFrames::built_in());

/// Whether the function takes a lock, whose address a debugger may print as an argument. `name` is a `plain_name`.
bool is_lock_function(std::string_view name);

}  // namespace inquest
