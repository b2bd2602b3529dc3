#include "input/inputs.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "input/remote_file.h"

namespace inquest {
namespace {

using Visited = std::set<std::pair<dev_t, ino_t>>;

void add_path(const std::string& path, bool named, Visited& visited, InputList& list) {
  struct stat status{};
  const bool exists = path != "-" && stat(path.c_str(), &status) == 0;
  if (!exists || !S_ISDIR(status.st_mode)) {
    if (named || (exists && S_ISREG(status.st_mode))) {
      list.files.push_back({path, named});
    } else {
      ++list.skipped;
    }
    return;
  }
  if (!visited.emplace(status.st_dev, status.st_ino).second) return;

  std::error_code error;
  std::vector<std::string> entries;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    entries.push_back(entry->path().string());
  }
  if (error) list.failed.push_back({path, error.message()});
  std::sort(entries.begin(), entries.end());
  for (const std::string& entry : entries) add_path(entry, false, visited, list);
}

}  // namespace

InputList list_inputs(const std::vector<std::string>& paths) {
  InputList list;
  Visited visited;
  for (const std::string& path : paths) add_path(path, true, visited, list);
  return list;
}

std::string absolute_path(const std::string& path) {
  if (is_url(path)) return path;
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  return error ? path : absolute.lexically_normal().string();
}

}  // namespace inquest
