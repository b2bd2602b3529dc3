#include "base/disk_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "base/confined.h"
#include "base/environment_variable.h"
#include "base/file_draft.h"
#include "base/hash.h"
#include "base/text.h"

namespace inquest {
namespace {

// Only files with this prefix are deleted, because the user may choose a folder that holds other files.
constexpr std::string_view prefix = "inquest-cached-";

struct CachePlace {
  std::optional<std::string> folder;
  std::uint64_t max_size = 4ULL << 30;
};

CachePlace& place() {
  static CachePlace chosen;
  return chosen;
}

std::string chosen_folder() {
  if (place().folder) return *place().folder;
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

void DiskCache::relocate(std::string folder, std::uint64_t max_size) {
  place() = {std::move(folder), max_size};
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

File DiskCache::open_folder() const {
  return prepare() ? inquest::open_folder(folder_) : File();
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
    if (needed <= place().max_size) break;
    if (unlink(path.c_str()) == 0) needed -= size;
  }
}

bool DiskCache::has_room_for(std::uint64_t size) const {
  // The cache must not fill the disk.
  struct statvfs disk{};
  return size <= place().max_size && prepare() && statvfs(folder_.c_str(), &disk) == 0 &&
         disk.f_bavail * disk.f_frsize / 4 >= size;
}

void DiskCache::store(const std::string& name, std::uint64_t size, const std::function<bool(const File&)>& fill) const {
  if (!has_room_for(size)) return;
  make_room(size);
  try {
    FileDraft draft(path_of(name));
    // Only for speed: ext4 otherwise reserves a large entry's blocks one by one.
    static_cast<void>(fallocate(draft.file().descriptor(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size)));
    if (fill(draft.file())) draft.put_in_place();
  } catch (const Error&) {
    return;
  }
}

void DiskCache::store(const std::string& name, ByteView content) const {
  store(name, content.size(), [&](const File& file) {
    file.write(content);
    return true;
  });
}

/// Each name locks one byte of a single file, so that no files are left behind for locks.
File DiskCache::lock(const std::string& name) const {
  constexpr std::chrono::seconds max_wait(60);
  if (!prepare()) return {};
  File file(::open((folder_ + "/inquest-locks").c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  struct flock range{.l_type = F_WRLCK, .l_start = static_cast<off_t>(hash64(name) / 4), .l_len = 1};
  const auto end = std::chrono::steady_clock::now() + max_wait;
  while (fcntl(file.descriptor(), F_OFD_SETLK, &range) != 0 && errno == EAGAIN &&
         std::chrono::steady_clock::now() < end)
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
  return file;
}

void DiskCache::append(const std::string& name, ByteView content) const {
  if (name.find('\0') != std::string::npos || !prepare()) return;
  if (!path_exists(path_of(name))) make_room(content.size());
  const File file(::open(path_of(name).c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  // Readers check each record, so a short write costs only that record.
  [[maybe_unused]] const ssize_t written = write(file.descriptor(), content.data(), content.size());
}

}  // namespace inquest
