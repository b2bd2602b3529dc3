// The only process of an emulated AArch64 machine. It runs each line of /jobs, "CORE PROGRAM ARGUMENT...", and hands
// the core that the kernel wrote to the emulator, by semihosting. A program that prints is taken to hang, and is ended.

#include <sys/reboot.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

namespace {

enum Request : unsigned char { open_file = 1, close_file = 2, write_file = 5 };

long ask_emulator([[maybe_unused]] Request request, [[maybe_unused]] std::array<long, 3> arguments) {
  long result = 0;
#ifdef __aarch64__
  asm volatile("mov x0, %1; mov x1, %2; hlt #0xf000; mov %0, x0"
               : "=r"(result)
               : "r"(long{request}), "r"(arguments.data())
               : "x0", "x1", "memory");
#endif
  return result;
}

void hand_over(const std::string& name) {
  constexpr long for_writing = 5;
  std::ifstream core("core");
  if (!core) return;
  const long file =
      ask_emulator(open_file, {reinterpret_cast<long>(name.c_str()), for_writing, static_cast<long>(name.size())});
  static std::array<char, 1 << 16> buffer;
  while (core.read(buffer.data(), buffer.size()).gcount() > 0)
    ask_emulator(write_file, {file, reinterpret_cast<long>(buffer.data()), core.gcount()});
  ask_emulator(close_file, {file});
  unlink("core");
}

void run(std::vector<std::string> words) {
  std::array<int, 2> output{};
  if (pipe(output.data()) != 0) return;
  const pid_t child = fork();
  if (child == 0) {
    const rlimit core{RLIM_INFINITY, RLIM_INFINITY};
    const rlimit stack{256 << 10, 256 << 10};
    setrlimit(RLIMIT_CORE, &core);
    setrlimit(RLIMIT_STACK, &stack);
    dup2(output[1], STDOUT_FILENO);
    std::vector<char*> arguments(words.size());
    for (std::size_t i = 1; i < words.size(); ++i) arguments[i - 1] = words[i].data();
    _exit(execv(arguments[0], arguments.data()));
  }
  close(output[1]);
  if (char first = 0; read(output[0], &first, 1) == 1) {
    usleep(500'000);
    kill(child, SIGABRT);
  }
  waitpid(child, nullptr, 0);
  close(output[0]);
  hand_over(words[0]);
}

}  // namespace

int main() {
  std::ifstream jobs("/jobs");
  for (std::string line; std::getline(jobs, line);) {
    std::istringstream words(line);
    run({std::istream_iterator<std::string>(words), {}});
  }
  return reboot(RB_POWER_OFF);
}
