#include "base/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

namespace inquest {

OutputFile::OutputFile(const std::string& path) : name_(path == "-" ? "standard output" : path) {
  std::signal(SIGPIPE, SIG_IGN);
  struct stat status{};
  const bool exists = lstat(path.c_str(), &status) == 0;
  if (path == "-") {
    file_ = File(dup(STDOUT_FILENO));
  } else if (exists && !S_ISREG(status.st_mode)) {
    file_ = File(open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  } else {
    draft_ = fmt::format("{}.{}.tmp", path, getpid());
    file_ = File(open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? status.st_mode & 0777 : 0666));
  }
  if (file_.descriptor() < 0) fail("{}: {}", name_, system_error_text());
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::fail_to_write() const {
  fail("{}: {}", name_, errno == EPIPE ? "the pipe was closed before all was written" : system_error_text());
}

void OutputFile::write(std::string_view text) {
  constexpr std::size_t block_size = 256 << 10;
  if (pending_.append(text).size() >= block_size) flush();
}

void OutputFile::flush() {
  for (std::string_view rest = pending_; !rest.empty();) {
    const ssize_t count = ::write(file_.descriptor(), rest.data(), rest.size());
    if (count < 0 && errno != EINTR) fail_to_write();
    if (count > 0) rest.remove_prefix(count);
  }
  pending_.clear();
}

void OutputFile::finish() {
  flush();
  if (draft_.empty()) return;
  if (fsync(file_.descriptor()) != 0 || std::rename(draft_.c_str(), name_.c_str()) != 0) fail_to_write();
  draft_.clear();
}

}  // namespace inquest
