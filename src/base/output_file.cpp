#include "base/output_file.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace inquest {

OutputFile::OutputFile(const std::string& path) : name_(path == "-" ? "standard output" : path) {
  std::signal(SIGPIPE, SIG_IGN);
  if (path != "-") with_context(name_, [&] { draft_.emplace(path); });
}

void OutputFile::write(std::string_view text) {
  constexpr std::size_t block_size = 256 << 10;
  if (pending_.append(text).size() >= block_size) flush();
}

void OutputFile::flush() {
  const int descriptor = draft_ ? draft_->file().descriptor() : STDOUT_FILENO;
  for (std::string_view rest = pending_; !rest.empty();) {
    const ssize_t count = ::write(descriptor, rest.data(), rest.size());
    if (count < 0 && errno != EINTR)
      fail("{}: {}", name_,
           errno == EPIPE ? "the pipe was closed before all the output was written" : system_error_text());
    if (count > 0) rest.remove_prefix(count);
  }
  pending_.clear();
}

void OutputFile::finish() {
  flush();
  if (!draft_) return;
  with_context(name_, [&] {
    draft_->sync();
    draft_->put_in_place();
  });
}

void write_file(const std::string& path, std::string_view content) {
  with_context(path, [&] {
    FileDraft draft(path);
    draft.file().write(as_bytes(content));
    draft.put_in_place();
  });
}

}  // namespace inquest
