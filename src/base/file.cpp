#include "base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

namespace inquest {
namespace {

struct stat status_of(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) throw Error(system_error_text());
  return status;
}

/// The kernel would stop at the NUL, and so find a different file.
bool has_nul(const std::string& path) {
  return path.find('\0') != std::string::npos;
}

template <typename Transfer>
std::size_t transfer_all(std::size_t size, const Transfer& transfer) {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t count = transfer(done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw Error(system_error_text());
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return done;
}

}  // namespace

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::open(const std::string& path) {
  if (has_nul(path)) fail("a path cannot contain a NUL");
  File file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.descriptor() < 0) throw Error(system_error_text());
  return file;
}

std::optional<File> File::open_regular(const std::string& path) {
  struct stat status{};
  if (has_nul(path) || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  File file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (file.descriptor() < 0 || !file.is_regular()) return std::nullopt;
  return file;
}

File File::temporary() {
  const char* folder = std::getenv("TMPDIR");
  std::string path = std::string(folder != nullptr ? folder : "/tmp") + "/inquest-XXXXXX";
  File file(mkostemp(path.data(), O_CLOEXEC));
  if (file.descriptor() < 0) fail("cannot make a temporary file {}: {}", path, system_error_text());
  unlink(path.c_str());
  return file;
}

bool File::is_regular() const {
  return S_ISREG(status_of(descriptor_).st_mode);
}

std::uint64_t File::size() const {
  return static_cast<std::uint64_t>(status_of(descriptor_).st_size);
}

bool File::is_newer_than(const File& other) const {
  const auto time_of = [](const File& file) {
    struct stat status{};
    fstat(file.descriptor_, &status);
    return std::pair(status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  };
  return time_of(*this) > time_of(other);
}

std::int64_t File::modified_time() const {
  return status_of(descriptor_).st_mtime;
}

std::size_t File::read(ByteSpan out) const {
  return transfer_all(out.size(),
                      [&](std::size_t done) { return ::read(descriptor_, out.data() + done, out.size() - done); });
}

std::size_t File::read_at(std::uint64_t offset, ByteSpan out) const {
  if (saturating_add(offset, out.size()) > INT64_MAX) return 0;
  return transfer_all(out.size(), [&](std::size_t done) {
    return pread(descriptor_, out.data() + done, out.size() - done, static_cast<off_t>(offset + done));
  });
}

void File::write(ByteView bytes) const {
  transfer_all(bytes.size(),
               [&](std::size_t done) { return ::write(descriptor_, bytes.data() + done, bytes.size() - done); });
}

MappedFile::MappedFile(const File& file) {
  const std::uint64_t size = file.size();
  if (size == 0) return;
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (start == MAP_FAILED) throw Error(system_error_text());
  bytes_ = {static_cast<const std::uint8_t*>(start), size};
}

void MappedFile::release_pages() const {
  if (!bytes_.empty()) madvise(const_cast<std::uint8_t*>(bytes_.data()), bytes_.size(), MADV_DONTNEED);
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<std::uint8_t*>(bytes_.data()), bytes_.size());
}

std::string read_file(const std::string& path, std::uint64_t limit) {
  const File file = File::open(path);
  const bool too_large = file.is_regular() && file.size() > limit;
  std::string content;
  Bytes chunk(16384);
  while (!too_large && content.size() <= limit) {
    const std::size_t count = file.read(chunk);
    if (count == 0) return content;
    content += as_text(ByteView(chunk).first(count));
  }
  fail("it is larger than the limit of {} bytes", limit);
}

bool path_exists(const std::string& path) {
  return !has_nul(path) && access(path.c_str(), F_OK) == 0;
}

bool is_directory(const std::string& path) {
  struct stat status{};
  return !has_nul(path) && stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

}  // namespace inquest
