#include "collect/log_sources.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/scanner.h"
#include "base/time.h"
#include "collect/host_facts.h"
#include "input/inputs.h"
#include "process/child_process.h"

namespace inquest {
namespace {

constexpr std::size_t max_chunk_size = 16 << 20;

/// Its position is "INODE OFFSET".
class FileLog final : public LogSource {
 public:
  FileLog(const std::string& path, const std::string& position) : path_(absolute_path(path)) {
    Scanner text(position);
    inode_ = static_cast<ino_t>(text.number().value_or(0));
    text.skip_spaces();
    offset_ = static_cast<std::uint64_t>(text.number().value_or(0));
    // logrotate may have renamed the file while no collector was running.
    if (auto rotated = File::open_regular(path_ + ".1"); rotated && inode_of(*rotated) == inode_)
      file_ = std::move(rotated);
  }

  std::string read_new() override {
    if (std::string text = file_ ? read_lines(*file_) : ""; !text.empty()) return text;
    file_ = File::open_regular(path_);
    if (!file_) fail("there is no such file, or it cannot be read");
    if (std::exchange(inode_, inode_of(*file_)) != inode_ || file_->size() < offset_) offset_ = 0;
    return read_lines(*file_);
  }
  std::string position() const override { return fmt::format("{} {}", inode_, offset_); }
  std::string name() const override { return path_; }

 private:
  static ino_t inode_of(const File& file) {
    struct stat status{};
    return fstat(file.descriptor(), &status) == 0 ? status.st_ino : 0;
  }

  std::string read_lines(const File& file) {
    Bytes bytes(std::min<std::uint64_t>(saturating_sub(file.size(), offset_), max_chunk_size));
    std::string text(as_text(ByteView(bytes).first(file.read_at(offset_, bytes))));
    if (const std::size_t end = text.rfind('\n') + 1; end != 0 || text.size() < max_chunk_size) text.resize(end);
    offset_ += text.size();
    return text;
  }

  std::string path_;
  std::optional<File> file_;
  ino_t inode_ = 0;
  std::uint64_t offset_ = 0;
};

/// Reads /dev/kmsg (Documentation/ABI/testing/dev-kmsg). Its position is "BOOT_ID SEQUENCE".
class KernelLog final : public LogSource {
 public:
  explicit KernelLog(const std::string& position) : device_(open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    if (device_.descriptor() < 0) fail("/dev/kmsg: {}; the journal has the kernel's lines too", system_error_text());
    boot_ = trim(read_file("/proc/sys/kernel/random/boot_id", 100));
    if (Scanner text(position); text.skip(boot_) && text.skip_spaces()) next_ = text.number().value_or(0);
  }

  std::string read_new() override {
    constexpr std::int64_t microseconds = 1'000'000;
    const Time booted = boot_time();
    std::string text;
    std::array<char, 8192> record{};
    while (text.size() < max_chunk_size) {
      const ssize_t size = read(device_.descriptor(), record.data(), record.size());
      // EPIPE says that the oldest records were overwritten, and the next read goes on.
      if (size < 0 && (errno == EPIPE || errno == EINTR)) continue;
      if (size <= 0) break;
      // "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT"
      Scanner fields({record.data(), static_cast<std::size_t>(size)});
      const auto sequence = fields.skip_past(",") ? fields.number() : std::nullopt;
      const auto uptime = fields.skip(",") ? fields.number() : std::nullopt;
      if (!sequence || !uptime || *sequence < next_ || !fields.skip_past(";")) continue;
      next_ = *sequence + 1;
      text += fmt::format("{} {}\n", format_time(booted + *uptime / microseconds),
                          fields.rest().substr(0, fields.rest().find('\n')));
    }
    return text;
  }
  std::string position() const override { return fmt::format("{} {}", boot_, next_); }
  std::string name() const override { return "(kernel log)"; }

 private:
  File device_;
  std::string boot_;
  std::int64_t next_ = 0;
};

/// Reads what journalctl prints. Its position is the journal's cursor.
class Journal final : public LogSource {
 public:
  Journal(const std::string& folder, std::string cursor, bool stays_open)
      : cursor_(std::move(cursor)), stays_open_(stays_open) {
    std::vector<std::string> words = {"journalctl",
                                      "--quiet",
                                      "--all",
                                      "--output=json",
                                      "--lines=all",
                                      "--output-fields=MESSAGE,_HOSTNAME,SYSLOG_IDENTIFIER,_COMM,_PID",
                                      "--output-fields=COREDUMP_SIGNAL,COREDUMP_TIMESTAMP,COREDUMP_EXE"};
    if (!folder.empty()) words.push_back("--directory=" + folder);
    if (!cursor_.empty()) words.push_back("--after-cursor=" + cursor_);
    if (cursor_.empty() && folder.empty()) words.emplace_back("--boot");
    // With --follow, journalctl otherwise keeps to one boot.
    if (stays_open) words.emplace_back("--follow");
    if (stays_open && (!cursor_.empty() || !folder.empty())) words.emplace_back("--merge");
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot start journalctl: {}", system_error_text());
    output_ = File(ends[0]);
    const File input(ends[1]);
    child_.emplace(ChildOptions(), [&](const Channel& /*parent*/) {
      std::vector<char*> arguments;
      arguments.reserve(words.size() + 1);
      for (std::string& word : words) arguments.push_back(word.data());
      arguments.push_back(nullptr);
      dup2(input.descriptor(), STDOUT_FILENO);
      dup2(input.descriptor(), STDERR_FILENO);
      execvp(arguments.front(), arguments.data());
      input.write(as_bytes(fmt::format("cannot run journalctl: {}\n", system_error_text())));
    });
  }

  std::string read_new() override {
    // A pause of this length means that journalctl has caught up.
    constexpr int pause_ms = 200, patience_ms = 60'000;
    std::array<char, 64 << 10> buffer{};
    bool has_ended = false;
    for (pollfd ready{output_.descriptor(), POLLIN, 0};
         !has_ended && unread_.size() < max_chunk_size && poll(&ready, 1, stays_open_ ? pause_ms : patience_ms) > 0;) {
      const ssize_t size = read(output_.descriptor(), buffer.data(), buffer.size());
      has_ended = size <= 0;
      if (!has_ended) unread_.append(buffer.data(), static_cast<std::size_t>(size));
    }
    const std::size_t end = unread_.rfind('\n') + 1;
    std::string text = unread_.substr(0, end == 0 && unread_.size() >= max_chunk_size ? unread_.size() : end);
    unread_.erase(0, text.size());
    // A quote within a message is escaped, so no message can pass for this field.
    constexpr std::string_view field = "\"__CURSOR\":\"";
    const std::size_t last = text.rfind(field);
    if (last != std::string::npos)
      cursor_ = Scanner(std::string_view(text).substr(last + field.size())).take_while([](char c) { return c != '"'; });
    if (has_ended && last == std::string::npos && (stays_open_ || !text.empty()))
      fail("{}", text.empty() ? "journalctl has ended" : trim(text).substr(0, 300));
    return text;
  }
  std::string position() const override { return cursor_; }
  std::string name() const override { return "(journal)"; }

 private:
  std::string cursor_;
  bool stays_open_;
  File output_;
  std::optional<ChildProcess> child_;
  std::string unread_;
};

}  // namespace

std::unique_ptr<LogSource> open_log_source(const std::string& followed, const std::string& position, bool stays_open) {
  if (followed == "kernel") return std::make_unique<KernelLog>(position);
  if (followed == "journal" || is_directory(followed))
    return std::make_unique<Journal>(followed == "journal" ? "" : followed, position, stays_open);
  return std::make_unique<FileLog>(followed, position);
}

}  // namespace inquest
