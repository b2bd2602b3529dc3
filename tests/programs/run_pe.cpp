// Runs a Windows program that imports nothing, so that the kernel's core holds its real registers and stack.
// Usage: run_pe PROGRAM MODE

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#define WINDOWS_CALL __attribute__((ms_abi))
#else
#define WINDOWS_CALL
#endif

template <typename T>
T field(int file, off_t offset) {
  T value{};
  if (pread(file, &value, sizeof value, offset) != sizeof value) _exit(1);
  return value;
}

int main(int argc, char** argv) {
  if (argc != 3) return 1;
  const int file = open(argv[1], O_RDONLY);
  const off_t header = field<std::uint32_t>(file, 0x3c) + 24;
  const auto base = field<std::uintptr_t>(file, header + (sizeof(void*) == 8 ? 24 : 28));
  auto* image = static_cast<char*>(mmap(reinterpret_cast<void*>(base), field<std::uint32_t>(file, header + 56),
                                        PROT_READ | PROT_WRITE | PROT_EXEC,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
  if (image == MAP_FAILED) return 1;
  off_t section = header + field<std::uint16_t>(file, header - 4);
  for (int left = field<std::uint16_t>(file, header - 18); left > 0; --left, section += 40) {
    if (pread(file, image + field<std::uint32_t>(file, section + 12), field<std::uint32_t>(file, section + 16),
              field<std::uint32_t>(file, section + 20)) < 0)
      return 1;
  }
  using Entry = void(WINDOWS_CALL*)(std::uintptr_t);
  reinterpret_cast<Entry>(image + field<std::uint32_t>(file, header + 16))(argv[2][0]);
  return 0;
}
