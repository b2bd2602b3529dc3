#include "base/disk_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/environment_variable.h"
#include "base/output_file.h"
#include "base/text.h"

namespace inquest {
namespace {

constexpr std::uint64_t max_total_size = 4ULL << 30;
// Only files with this prefix are deleted, because the user may choose a folder that holds other files.
constexpr std::string_view prefix = "inquest-cached-";

std::string chosen_folder() {
  if (const char* own = std::getenv("INQUEST_CACHE")) return own;
  if (const std::string shared = environment_variable("XDG_CACHE_HOME"); shared.starts_with('/'))
    return shared + "/inquest";
  const std::string home = environment_variable("HOME");
  return home.starts_with('/') ? home + "/.cache/inquest" : "";
}

/// Under sudo the home folder can be another user's, and root must neither trust its files nor add any.
bool is_or_would_be_ours(std::filesystem::path folder) {
  struct stat status{};
  bool exists = true;
  while (stat(folder.empty() ? "." : folder.c_str(), &status) != 0) {
    if (!folder.has_relative_path()) return false;
    folder = folder.parent_path();
    exists = false;
  }
  return status.st_uid == geteuid() || (!exists && (status.st_mode & S_ISVTX) != 0);
}

}  // namespace

DiskCache::DiskCache() : folder_(chosen_folder()) {
  if (!folder_.empty() && !is_or_would_be_ours(folder_)) folder_.clear();
}

std::string DiskCache::path_of(const std::string& name) const {
  return fmt::format("{}/{}{}", folder_, prefix, name);
}

bool DiskCache::prepare() const {
  if (folder_.empty()) return false;
  std::error_code error;
  std::filesystem::create_directories(std::filesystem::path(folder_).parent_path(), error);
  mkdir(folder_.c_str(), 0700);
  return is_directory(folder_) && is_or_would_be_ours(folder_);
}

std::optional<File> DiskCache::open(const std::string& name) const {
  auto file = folder_.empty() ? std::nullopt : File::open_regular(path_of(name));
  struct stat status{};
  if (!file || fstat(file->descriptor(), &status) != 0 || status.st_uid != geteuid()) return std::nullopt;
  futimens(file->descriptor(), nullptr);
  return file;
}

void DiskCache::make_room(std::uint64_t needed) const {
  std::vector<std::tuple<std::filesystem::file_time_type, std::uint64_t, std::filesystem::path>> entries;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, error)) {
    const std::uint64_t size = entry.file_size(error);
    if (error || !base_name(entry.path().native()).starts_with(prefix)) continue;
    entries.emplace_back(entry.last_write_time(error), size, entry.path());
    needed += size;
  }
  std::ranges::sort(entries);
  for (const auto& [last_used, size, path] : entries) {
    if (needed <= max_total_size) break;
    if (unlink(path.c_str()) == 0) needed -= size;
  }
}

void DiskCache::store(const std::string& name, ByteView content) const {
  if (content.size() > max_total_size || !prepare()) return;
  make_room(content.size());
  // The cache must not fill the disk.
  struct statvfs disk{};
  if (statvfs(folder_.c_str(), &disk) != 0 || disk.f_bavail * disk.f_frsize / 4 < content.size()) return;
  try {
    write_file(path_of(name), as_text(content));
  } catch (const Error&) {
    return;
  }
}

void DiskCache::append(const std::string& name, ByteView content) const {
  if (name.find('\0') != std::string::npos || !prepare()) return;
  if (!path_exists(path_of(name))) make_room(content.size());
  const File file(::open(path_of(name).c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  // Readers check each record, so a short write costs only that record.
  [[maybe_unused]] const ssize_t written = write(file.descriptor(), content.data(), content.size());
}

}  // namespace inquest
