#include "base/own_program.h"

#include <sys/auxv.h>

#include <cerrno>
#include <filesystem>

namespace inquest {

bool is_portable_program() {
  // The kernel gives the loader's address, unless the loader itself is the program that it started.
  return getauxval(AT_BASE) == 0;
}

std::string own_program_path() {
  return is_portable_program() ? program_invocation_name : std::filesystem::read_symlink("/proc/self/exe").string();
}

}  // namespace inquest
