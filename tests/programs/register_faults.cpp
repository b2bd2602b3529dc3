// Runs a command, and does to it what a faulty CPU does: at random moments it flips one bit of a general register or,
// one time in eight, moves the stack pointer by 8. It goes on until the command dies.
// Usage: register_faults SEED COMMAND... It prints each fault, and exits with 0 if the command dumped core.

#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <random>

namespace {

void inject(pid_t child, std::mt19937& random) {
  using R = user_regs_struct;
  constexpr std::array registers = {&R::rax, &R::rbx, &R::rcx, &R::rdx, &R::rsi, &R::rdi, &R::rbp, &R::rsp,
                                    &R::r8,  &R::r9,  &R::r10, &R::r11, &R::r12, &R::r13, &R::r14, &R::r15};
  R state{};
  ptrace(PTRACE_GETREGS, child, nullptr, &state);
  const bool is_in_system_call = static_cast<long>(state.orig_rax) >= 0;
  if (is_in_system_call) return;
  if (random() % 8 == 0) {
    const int skew = random() % 2 == 0 ? 8 : -8;
    state.rsp += skew;
    std::printf("skew %d at %llx\n", skew, state.rip);
  } else {
    const std::size_t index = random() % registers.size();
    const auto bit = static_cast<unsigned>(random() % 64);
    std::printf("flip of bit %u of register %zu, which held %llx, at %llx\n", bit, index, state.*registers[index],
                state.rip);
    state.*registers[index] ^= 1ULL << bit;
  }
  ptrace(PTRACE_SETREGS, child, nullptr, &state);
}

}  // namespace

int main(int argc, char** argv) {
  constexpr int max_faults = 200;
  if (argc < 3) return 2;
  std::mt19937 random(std::strtoul(argv[1], nullptr, 10));
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    _exit(execvp(argv[2], argv + 2));
  }
  usleep(40'000);
  int status = 0;
  // The command stays traced, so that a signal stops it before any further fault can be added.
  ptrace(PTRACE_SEIZE, child, nullptr, nullptr);
  for (int count = 0; count < max_faults; ++count) {
    usleep(3000 + random() % 3000);
    ptrace(PTRACE_INTERRUPT, child, nullptr, nullptr);
    waitpid(child, &status, 0);
    if (!WIFSTOPPED(status)) return 1;
    if (status >> 16 != PTRACE_EVENT_STOP) {
      ptrace(PTRACE_DETACH, child, nullptr, WSTOPSIG(status));
      alarm(20);
      waitpid(child, &status, 0);
      return WIFSIGNALED(status) && WCOREDUMP(status) ? 0 : 1;
    }
    inject(child, random);
    ptrace(PTRACE_CONT, child, nullptr, nullptr);
  }
  kill(child, SIGKILL);
  waitpid(child, &status, 0);
  return 1;
}
