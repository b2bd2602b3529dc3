#include <fcntl.h>
#include <nss.h>
#include <unistd.h>

#include <csignal>

#include "base/own_program.h"
#include "cli/command_line.h"

namespace {

/// A stream that was closed would hand its number to the next file opened, and output would land in that file.
/// Each is opened the wrong way round, so that using it still fails.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

/// The system's name-service modules are built for another C library than the bundled one.
void use_built_in_name_services() {
  __nss_configure_lookup("passwd", "files");
  __nss_configure_lookup("hosts", "files dns");
}

}  // namespace

int main(int argc, char** argv) {
  occupy_closed_streams();
  if (inquest::is_portable_program()) use_built_in_name_services();
  // A write past `ulimit -f` then fails like one to a full disk, with a message.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  return inquest::run_command_line(argc, argv);
}
