#include "collect/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <memory>

namespace inquest {
namespace {

constexpr int directory_flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
constexpr int file_flags = O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;

}  // namespace

Directory::Directory(File handle, std::string path) : handle_(std::move(handle)), path_(std::move(path)) {
  struct stat status{};
  if (handle_.descriptor() < 0 || fstat(descriptor(), &status) != 0) fail("{}: {}", path_, system_error_text());
  if ((status.st_mode & S_IWOTH) != 0) fail("{}: anyone may write in it; use a folder that only its owner can", path_);
  owner_ = {status.st_uid, status.st_gid};
}

Directory Directory::make(const std::string& path) {
  std::error_code error;
  const bool is_new = std::filesystem::create_directories(path, error);
  if (error) fail("{}: {}", path, error.message());
  if (is_new) chmod(path.c_str(), 0700);
  Directory directory(File(::open(path.c_str(), directory_flags)), path);
  if (is_new) fsync(File(openat(directory.descriptor(), "..", directory_flags)).descriptor());
  return directory;
}

Directory Directory::subdirectory(const std::string& name) const {
  const ActingAs owner(owner_);
  if (mkdirat(descriptor(), name.c_str(), 0700) == 0) {
    fsync(descriptor());
  } else if (errno != EEXIST) {
    fail("{}: {}", path_of(name), system_error_text());
  }
  std::string path = path_of(name);
  return {File(openat(descriptor(), name.c_str(), directory_flags | O_NOFOLLOW)), std::move(path)};
}

File Directory::subdirectory_for(const std::string& name, Account user) const {
  File folder = [&] {
    const ActingAs owner(owner_);
    mkdirat(descriptor(), name.c_str(), 0700);
    return File(openat(descriptor(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  }();
  // Only a folder of the owner's is given away, because the owner could have moved another here.
  struct stat status{};
  if (geteuid() == 0 && fstat(folder.descriptor(), &status) == 0 && status.st_uid == owner_.user) {
    [[maybe_unused]] const int changed = fchownat(folder.descriptor(), "", user.user, user.group, AT_EMPTY_PATH);
  }
  return folder;
}

std::vector<Directory::Entry> Directory::list() const {
  const ActingAs owner(owner_);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(openat(descriptor(), ".", directory_flags)), closedir);
  if (!listing) fail("{}: {}", path_, system_error_text());
  std::vector<Entry> entries;
  while (const dirent* entry = readdir(listing.get())) {
    struct stat status{};
    if (entry->d_name[0] == '.' || fstatat(descriptor(), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
      continue;
    entries.push_back({entry->d_name, static_cast<std::uint64_t>(std::max(status.st_size, status.st_blocks * 512)),
                       status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec});
  }
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.modified < b.modified; });
  return entries;
}

std::optional<File> Directory::open(const std::string& name) const {
  const ActingAs owner(owner_);
  File file(openat(descriptor(), name.c_str(), file_flags));
  if (file.descriptor() >= 0) return file;
  if (errno != ENOENT) fail("{}: {}", path_of(name), system_error_text());
  return std::nullopt;
}

File Directory::open_or_create(const std::string& name) const {
  const ActingAs owner(owner_);
  File file(openat(descriptor(), name.c_str(), file_flags | O_CREAT, 0600));
  if (file.descriptor() < 0) fail("{}: {}", path_of(name), system_error_text());
  return file;
}

void Directory::write_durably(const std::string& name, std::string_view content) const {
  // A writer that was killed leaves this file behind, and the next writer replaces it.
  const std::string draft = ".draft";
  remove(draft);
  try {
    const File file = open_or_create(draft);
    file.write(as_bytes(content));
    if (fsync(file.descriptor()) != 0) throw Error(system_error_text());
  } catch (const Error& error) {
    remove(draft);
    fail("{}: {}", path_of(name), error.what());
  }
  move(draft, *this, name);
}

void Directory::move(const std::string& name, const Directory& target, const std::string& new_name) const {
  const ActingAs owner(owner_);
  if (renameat(descriptor(), name.c_str(), target.descriptor(), new_name.c_str()) != 0 ||
      fsync(target.descriptor()) != 0)
    fail("{}: {}", target.path_of(new_name), system_error_text());
}

void Directory::remove(const std::string& name) const {
  const ActingAs owner(owner_);
  if (unlinkat(descriptor(), name.c_str(), 0) != 0 && errno != ENOENT)
    fail("{}: {}", path_of(name), system_error_text());
}

std::uint64_t Directory::usable_space() const {
  struct statvfs disk{};
  if (fstatvfs(descriptor(), &disk) != 0) return 0;
  const std::uint64_t reserve = std::min<std::uint64_t>(disk.f_blocks * disk.f_frsize / 20, 1 << 30);
  return saturating_sub(disk.f_bavail * disk.f_frsize, reserve);
}

File Directory::lock(const std::string& name) const {
  File file = open_or_create(name);
  while (flock(file.descriptor(), LOCK_EX) != 0) {
    if (errno != EINTR) fail("{}: {}", path_of(name), system_error_text());
  }
  return file;
}

std::optional<File> Directory::try_lock(const std::string& name) const {
  File file = open_or_create(name);
  if (flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0) return std::nullopt;
  return file;
}

bool write_at_start(const File& file, ByteView bytes) {
  return pwrite(file.descriptor(), bytes.data(), bytes.size(), 0) == std::ssize(bytes);
}

}  // namespace inquest
