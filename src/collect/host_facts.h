#pragma once

#include "model/case.h"

namespace inquest {

/// host, system, kernel, cpu_model and microcode.
Labels host_labels();

/// cgroup, process_age_seconds, and those of `container_labels`.
Labels process_labels(ThreadId pid);

Time boot_time();

/// Seconds since 1970. Unlike a monotonic time, this stays valid in the spool across a reboot.
double wall_seconds();

}  // namespace inquest
