#include "base/file_draft.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>

namespace inquest {
namespace {

constexpr int max_links = 40;

bool is_in_proc(const std::filesystem::path& path) {
  struct statfs file_system{};
  return statfs((path.parent_path() / ".").c_str(), &file_system) == 0 && file_system.f_type == PROC_SUPER_MAGIC;
}

/// The path at the end of a chain of symbolic links, which need not exist. Nothing if the chain leads to an open
/// descriptor, as /dev/stdout does: whoever opened that file would not see a replacement.
std::optional<std::string> follow_links(std::filesystem::path path) {
  for (int followed = 0; followed <= max_links; ++followed) {
    std::error_code not_a_link;
    const std::filesystem::path target = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link) return path.string();
    if (is_in_proc(path)) return std::nullopt;
    path = path.parent_path() / target;
  }
  throw Error(std::generic_category().message(ELOOP));
}

}  // namespace

FileDraft::FileDraft(std::string path) : path_(std::move(path)) {
  if (path_.find('\0') != std::string::npos) fail("a path cannot contain a NUL");
  // This also fails for a link that the kernel forbids following (fs.protected_symlinks).
  struct stat old{};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) throw Error(system_error_text());

  const auto target = exists && !S_ISREG(old.st_mode) ? std::nullopt : follow_links(path_);
  if (!target) {
    file_ = File(open(path_.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
    if (file_.descriptor() < 0) throw Error(system_error_text());
    return;
  }
  // A link must not be a way to replace a read-only file.
  if (exists && *target != path_ && access(path_.c_str(), W_OK) != 0) throw Error(system_error_text());
  path_ = *target;
  draft_path_ = fmt::format("{}.{}.tmp", path_, getpid());
  const mode_t mode = exists ? old.st_mode & 0777 : 0666;
  file_ = File(open(draft_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (file_.descriptor() < 0) throw Error(system_error_text());
  if (!exists) return;
  // Restore the bits that the umask cleared, unless they would then apply to a different group.
  const int draft = file_.descriptor();
  if (fchown(draft, old.st_uid, old.st_gid) == 0 || fchown(draft, geteuid(), old.st_gid) == 0) fchmod(draft, mode);
}

FileDraft::~FileDraft() {
  if (!draft_path_.empty()) unlink(draft_path_.c_str());
}

void FileDraft::sync() const {
  if (!draft_path_.empty() && fsync(file_.descriptor()) != 0) throw Error(system_error_text());
}

void FileDraft::put_in_place() {
  if (!draft_path_.empty() && std::rename(draft_path_.c_str(), path_.c_str()) != 0) throw Error(system_error_text());
  draft_path_.clear();
}

}  // namespace inquest
