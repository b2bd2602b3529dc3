#pragma once

#include <string>

#include "stacks/thread_table.h"

namespace inquest {

struct ThreadActivity {
  Activity activity = Activity::unknown;
  /// "MPI_Barrier", if the thread is inside an MPI call.
  std::string mpi_call;
  /// The first frame that says where in the program the thread is. Those under it belong to the wait itself, or to
  /// the MPI library, and differ from moment to moment.
  std::size_t own_start = 0;
};

/// Judges by the names of the system's well-known waiting functions.
ThreadActivity what_is_it_doing(const ThreadTable& table, StackId stack);

/// Whether a function of this plain name takes a lock whose address a debugger may print among its arguments.
bool is_lock_function(std::string_view name);

}  // namespace inquest
