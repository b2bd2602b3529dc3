#pragma once

#include "model/case.h"

namespace inquest {

/// host, system, kernel, cpu_model and microcode.
Labels host_labels();

/// cgroup and process_age_seconds.
Labels process_labels(ThreadId pid);

Time boot_time();

/// Since 1970, with a fraction. Unlike a steady clock, it can be kept in the spool across a restart.
double wall_seconds();

}  // namespace inquest
