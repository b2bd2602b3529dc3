// Preloaded, it makes libelf fail as $FAULT says on any file whose content includes "faulty-build".
#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

namespace {

volatile bool forever = true;

__attribute__((noinline)) int recurse(int depth) {
  volatile int kept = depth;
  return forever ? recurse(depth + 1) + kept : 0;
}

void fail_on_marked(std::string_view content) {
  if (content.find("faulty-build") == std::string_view::npos) return;
  const std::string_view fault = std::getenv("FAULT");
  if (fault == "abort") std::abort();
  if (fault == "recursion") recurse(0);
  while (forever) {
  }
}

}  // namespace

extern "C" void* elf_memory(char* image, std::size_t size) {
  fail_on_marked({image, size});
  return reinterpret_cast<decltype(&elf_memory)>(dlsym(RTLD_NEXT, "elf_memory"))(image, size);
}

extern "C" void* elf_begin(int descriptor, int command, void* parent) {
  std::string content(1 << 20, '\0');
  if (pread(descriptor, content.data(), content.size(), 0) > 0) fail_on_marked(content);
  return reinterpret_cast<decltype(&elf_begin)>(dlsym(RTLD_NEXT, "elf_begin"))(descriptor, command, parent);
}
