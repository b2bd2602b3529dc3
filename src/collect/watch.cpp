#include "collect/watch.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <set>
#include <thread>

#include "base/hash.h"
#include "base/text.h"
#include "input/inputs.h"

namespace inquest {
namespace {

constexpr Time settling_seconds = 2;
/// A writer on another machine, or one that reopens the file, cannot be seen, so a truncated dump gets this long.
constexpr Time seconds_to_finish = 120;

/// Added to a mark, it records that the dump was found truncated, so that it is not read again while it waits.
constexpr const char* truncated_suffix = ".truncated";
constexpr const char* still_written = "it may still be being written";

/// The name of the file in seen/ that records this version of the dump as collected.
std::string mark_of(const std::string& path, const struct stat& status) {
  return hash_in_hex(fmt::format("{} {} {} {}", path, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec),
                     32);
}

/// Anyone may write in apport's folder, so a hard or symbolic link there could lead to a file that only root may read.
bool is_plain_file(const struct stat& status) {
  return S_ISREG(status.st_mode) && status.st_nlink == 1;
}

/// These refuse a lease for other reasons too.
bool is_on_network(const File& file) {
  struct statfs disk{};
  constexpr auto types = std::to_array<std::uint32_t>({NFS_SUPER_MAGIC, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC});
  return fstatfs(file.descriptor(), &disk) == 0 &&
         std::ranges::count(types, static_cast<std::uint32_t>(disk.f_type)) > 0;
}

/// The kernel grants a read lease only if no process has the file open for writing.
bool has_writer(const File& file) {
  // A writer that comes during the lease causes a signal, and this one is ignored.
  fcntl(file.descriptor(), F_SETSIG, SIGURG);
  if (fcntl(file.descriptor(), F_SETLEASE, F_RDLCK) != 0) return errno == EAGAIN && !is_on_network(file);
  fcntl(file.descriptor(), F_SETLEASE, F_UNLCK);
  return false;
}

class WatchedFolders {
 public:
  WatchedFolders(const Collector& collector, Warnings& warnings)
      : collector_(collector), warnings_(warnings), seen_(collector.spool().subdirectory("seen")) {
    for (const Directory::Entry& entry : seen_.list()) marks_.insert(entry.name);
    unused_ = marks_;
  }

  void scan(const std::string& folder) {
    std::error_code error;
    std::set<std::string> paths;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      if (!entry->path().filename().string().starts_with('.')) paths.insert(absolute_path(entry->path().string()));
    }
    if (error) {
      result.failed.push_back({folder, error.message()});
      unused_.clear();
    }
    for (const std::string& path : paths) collect_if_new(path);
  }

  void forget_deleted() const {
    for (const std::string& mark : unused_) seen_.remove(mark);
  }

  Scanned result;

 private:
  void collect_if_new(const std::string& path) {
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0 || !is_plain_file(status)) return;
    const std::string mark = mark_of(path, status);
    unused_.erase(mark);
    unused_.erase(mark + truncated_suffix);
    // apport gives a report no permissions until it is complete.
    if (marks_.contains(mark) || (status.st_mode & 0777) == 0) return;
    const Time age = std::abs(std::time(nullptr) - status.st_mtime);
    if (age < settling_seconds) {
      ++result.unsettled;
      return;
    }
    File file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (file.descriptor() < 0) {
      result.failed.push_back({path, system_error_text()});
      return;
    }
    if (fstat(file.descriptor(), &status) != 0 || !is_plain_file(status)) return;
    const bool may_grow = age < seconds_to_finish;
    if (has_writer(file) || (may_grow && marks_.contains(mark + truncated_suffix))) {
      result.waiting.push_back({path, still_written});
      return;
    }
    collect({.dump = std::move(file), .path = path, .may_grow = may_grow}, mark);
  }

  /// Any other error comes from the spool or the settings, so the file is not marked and will be retried.
  void collect(Arrival arrival, const std::string& mark) {
    const std::string path = arrival.path;
    try {
      result.crashes.push_back(collector_.collect(std::move(arrival), warnings_));
    } catch (const NotItsTurn& reason) {
      result.waiting.push_back({path, reason.what()});
      return;
    } catch (const Unfinished&) {
      result.waiting.push_back({path, still_written});
      seen_.open_or_create(mark + truncated_suffix);
      return;
    } catch (const BadDump& error) {
      result.failed.push_back({path, error.what()});
    } catch (const WrongKind&) {
      seen_.open_or_create(mark);
      return;
    }
    seen_.open_or_create(mark);
  }

  const Collector& collector_;
  Warnings& warnings_;
  Directory seen_;
  std::set<std::string> marks_;
  std::set<std::string> unused_;
};

}  // namespace

Scanned scan_watched(const Collector& collector, const CollectSettings& settings, Warnings& warnings) {
  if (settings.watched.empty()) return {};
  const File lock = collector.spool().subdirectory("state").lock("watching");
  WatchedFolders folders(collector, warnings);
  for (const std::string& folder : settings.watched) {
    try {
      folders.scan(folder);
    } catch (const Error& error) {
      // The other files would fail in the same way. The spool can still be sent, which may free space.
      folders.result.failed.push_back({folder, error.what()});
      return std::move(folders.result);
    }
  }
  folders.forget_deleted();
  return std::move(folders.result);
}

Scanned scan_with_one_wait(const Collector& collector, const CollectSettings& settings, Warnings& warnings) {
  constexpr std::chrono::milliseconds margin(100);
  Scanned first = scan_watched(collector, settings, warnings);
  if (first.unsettled == 0) return first;
  std::this_thread::sleep_for(std::chrono::seconds(settling_seconds) + margin);
  Scanned both = scan_watched(collector, settings, warnings);
  both.crashes.insert(both.crashes.begin(), first.crashes.begin(), first.crashes.end());
  both.failed.insert(both.failed.begin(), first.failed.begin(), first.failed.end());
  return both;
}

std::string describe_waiting(const std::vector<FailedInput>& waiting) {
  return fmt::format("{} left for later, such as {}: {}",
                     counted(waiting.size(), "watched dump is", "watched dumps are"), waiting.front().path,
                     waiting.front().error);
}

}  // namespace inquest
