#include "collect/kernel_handler.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/own_program.h"
#include "input/inputs.h"

namespace inquest {

std::string core_pattern(std::string_view flag, const std::string& path) {
  constexpr std::size_t max_pattern_size = 127;
  const std::string program = own_program_path();
  const std::string absolute = absolute_path(path);
  if ((program + absolute).find_first_of(" \t\n%") != std::string::npos)
    fail("the kernel cannot run a path that holds a space or a %");
  std::string pattern = fmt::format("|{} collect {} {} --pid %P --time %t --dump-mode %d", program, flag, absolute);
  if (pattern.size() > max_pattern_size)
    fail("the line has {} characters, and the kernel accepts {}; use shorter paths", pattern.size(), max_pattern_size);
  return pattern;
}

bool discard_unwritable_output() {
  const auto is_unwritable = [](int stream) { return (fcntl(stream, F_GETFL) & O_ACCMODE) == O_RDONLY; };
  const bool silent = is_unwritable(STDERR_FILENO);
  const File null_device(open("/dev/null", O_WRONLY | O_CLOEXEC));
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (is_unwritable(stream)) dup2(null_device.descriptor(), stream);
  }
  return silent;
}

File take_standard_input() {
  if (isatty(STDIN_FILENO) != 0) fail("collect reads a core from standard input; see `inquest collect --help`");
  File input = File::open("-");
  dup2(File::open("/dev/null").descriptor(), STDIN_FILENO);
  return input;
}

}  // namespace inquest
