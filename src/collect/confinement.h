#pragma once

#include <string>
#include <vector>

namespace inquest {

/// Permanent. From now on this process can open only what is under these paths, and can neither use TCP nor trace or
/// signal other processes. It uses Landlock, and does as much of that as the kernel supports: nothing before
/// Linux 5.13. The process must have no_new_privs.
void confine_to(const std::vector<std::string>& readable, const std::string& writable);

}  // namespace inquest
