// bin/inquest of the portable archive. It is static, and starts the real program with the bundled loader and libraries,
// wherever the archive was unpacked.
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

using Path = std::array<char, PATH_MAX + 32>;

/// `own` is …/bin/inquest.
Path in_library_folder(const Path& own, const char* name) {
  Path path = own;
  char* const end = std::strrchr(path.data(), '/');
  static_cast<void>(std::snprintf(end, path.data() + path.size() - end, "/../lib/inquest%s", name));
  return path;
}

}  // namespace

int main(int argc, char** argv) {
  constexpr int exit_failed = 2;
  Path own{};
  if (argc < 1 || readlink("/proc/self/exe", own.data(), PATH_MAX) <= 0) {
    std::perror("inquest needs /proc to be mounted");
    return exit_failed;
  }
  const Path folder = in_library_folder(own, "");
  // The loader's file is named inquest, because the process takes its name.
  const Path loader = in_library_folder(own, "/inquest");
  const Path program = in_library_folder(own, "/program");
  const auto first = std::to_array<const char*>(
      {loader.data(), "--inhibit-cache", "--library-path", folder.data(), "--argv0", own.data(), program.data()});
  auto** const arguments = static_cast<char**>(std::calloc(first.size() + argc, sizeof(char*)));
  if (arguments == nullptr) return exit_failed;
  std::memcpy(static_cast<void*>(arguments), static_cast<const void*>(first.data()), sizeof first);
  for (int i = 1; i < argc; ++i) arguments[first.size() + i - 1] = argv[i];
  execv(loader.data(), arguments);
  std::perror(loader.data());
  return exit_failed;
}
