#include "base/confined.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "base/text.h"

namespace inquest {
namespace {

constexpr int max_links = 40;

void push_parts(std::string_view path, std::vector<std::string>& stack) {
  const std::vector<std::string_view> parts = split(path, '/');
  for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
    if (!part->empty() && *part != ".") stack.emplace_back(*part);
  }
}

}  // namespace

// openat2 does the same, but is missing before Linux 5.6 and from some containers.
std::optional<File> open_inside(const File& root, std::string_view path, Links links) {
  if (path.size() >= PATH_MAX || path.find('\0') != std::string_view::npos) return std::nullopt;
  std::vector<std::string> remaining;
  push_parts(path, remaining);
  std::vector<File> entered;
  for (int followed = 0; !remaining.empty();) {
    const std::string name = std::move(remaining.back());
    remaining.pop_back();
    if (name == "..") {
      if (!entered.empty()) entered.pop_back();
      continue;
    }
    const int folder = (entered.empty() ? root : entered.back()).descriptor();
    File entry(openat(folder, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    if (fstat(entry.descriptor(), &status) != 0) return std::nullopt;
    if (S_ISDIR(status.st_mode)) {
      entered.push_back(std::move(entry));
    } else if (S_ISLNK(status.st_mode)) {
      std::array<char, PATH_MAX> target{};
      if (links == Links::refuse || ++followed > max_links ||
          readlinkat(entry.descriptor(), "", target.data(), target.size() - 1) <= 0)
        return std::nullopt;
      if (target[0] == '/') entered.clear();
      push_parts(target.data(), remaining);
    } else {
      if (!S_ISREG(status.st_mode) || !remaining.empty()) return std::nullopt;
      File file(openat(folder, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
      if (file.descriptor() < 0 || !file.is_regular()) return std::nullopt;
      return file;
    }
  }
  return std::nullopt;
}

File open_folder(const std::string& path) {
  if (path.find('\0') != std::string::npos) return {};
  return File(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
}

}  // namespace inquest
