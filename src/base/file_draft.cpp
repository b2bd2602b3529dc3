#include "base/file_draft.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

namespace inquest {

FileDraft::FileDraft(std::string path) : path_(std::move(path)) {
  struct stat status{};
  const bool exists = lstat(path_.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {
    file_ = File(open(path_.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  } else {
    draft_path_ = fmt::format("{}.{}.tmp", path_, getpid());
    const mode_t mode = exists ? status.st_mode & 0777 : 0666;
    file_ = File(open(draft_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  }
  if (file_.descriptor() < 0) throw Error(system_error_text());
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
