#pragma once

#include <string>

#include "stacks/thread_table.h"

namespace inquest {

struct ThreadActivity {
  Activity activity = Activity::unknown;
  /// "MPI_Barrier", if the thread is inside an MPI call.
  std::string mpi_call;
  /// The index of the program's innermost frame. The frames before it belong to the waiting function or to the MPI
  /// library, and vary between samples.
  std::size_t own_start = 0;
};

/// Classifies a stack by the names of well-known waiting functions.
ThreadActivity what_is_it_doing(const ThreadTable& table, StackId stack);

/// Whether the function takes a lock, whose address a debugger may print as an argument. `name` is a `plain_name`.
bool is_lock_function(std::string_view name);

}  // namespace inquest
