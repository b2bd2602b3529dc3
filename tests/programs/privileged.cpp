// Crashes with a secret on its stack, and in a message, a pointer or a return address, as its argument says.
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace {

__attribute__((noipa)) void check_password(std::string_view mode, const char* secret) {
  std::uintptr_t word = 0;
  std::memcpy(&word, secret, 5);
  if (mode == "pointer") *reinterpret_cast<volatile int*>(word) = 1;
  if (mode == "jump") reinterpret_cast<void (*)()>(word)();
  throw std::runtime_error(secret);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  constexpr uid_t other_user = 4321;
  char secret[] = "hunter2-hunter2";
  if (std::string_view(arguments[1]) == "setuid" && setuid(other_user) != 0) return 1;
  // The kernel then writes a core whatever fs.suid_dumpable is.
  prctl(PR_SET_DUMPABLE, 1);
  check_password(arguments[1], secret);
}
