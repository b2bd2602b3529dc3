#include "collect/watch.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <set>
#include <thread>

#include "base/hash.h"
#include "collect/follow.h"
#include "input/inputs.h"

namespace inquest {
namespace {

constexpr Time settling_seconds = 2;
constexpr std::chrono::seconds scan_interval(2);

/// The name of the file in seen/ that records this version of the dump as collected.
std::string mark_of(const std::string& path, const struct stat& status) {
  return hash_in_hex(fmt::format("{} {} {} {}", path, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec),
                     32);
}

/// Anyone may write in apport's folder, so a hard or symbolic link there could lead to a file that only root may read.
bool is_plain_file(const struct stat& status) {
  return S_ISREG(status.st_mode) && status.st_nlink == 1;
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
    // apport gives a report no permissions until it is complete.
    if (marks_.contains(mark) || (status.st_mode & 0777) == 0) return;
    if (std::abs(std::time(nullptr) - status.st_mtime) < settling_seconds) {
      ++result.unsettled;
      return;
    }
    File file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (file.descriptor() < 0) {
      result.failed.push_back({path, system_error_text()});
      return;
    }
    if (fstat(file.descriptor(), &status) != 0 || !is_plain_file(status)) return;
    // Any other error comes from the spool or the settings, so the file is not marked and will be retried.
    try {
      result.crashes.push_back(collector_.collect({.dump = std::move(file), .path = path}, warnings_));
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

}  // namespace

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

void run_daemon(const Collector& collector, const CollectSettings& settings,
                const std::function<void(const std::string&)>& log) {
  Warnings previous_messages;
  LogFollower follower(collector, settings, true);
  for (auto next_report = std::chrono::steady_clock::now();; std::this_thread::sleep_for(scan_interval)) {
    Warnings messages;
    try {
      if (settings.report_seconds > 0 && std::chrono::steady_clock::now() >= next_report) {
        collector.report_host();
        next_report = std::chrono::steady_clock::now() + std::chrono::seconds(settings.report_seconds);
      }
      Scanned scanned = scan_watched(collector, settings, messages);
      follower.collect_new(scanned, messages);
      for (const Collected& crash : scanned.crashes)
        messages.push_back(fmt::format("{}: {}", crash.id, crash.mechanism));
      for (const FailedInput& failure : scanned.failed) messages.push_back(failure.path + ": " + failure.error);
    } catch (const Error& error) {
      messages.emplace_back(error.what());
    }
    const Forwarded forwarded = collector.send(Effort::if_due);
    if (!forwarded.problem.empty()) messages.push_back(forwarded.problem);
    for (const FailedInput& failure : forwarded.failed) messages.push_back(failure.path + ": " + failure.error);
    // A persistent error is logged once, not in every round.
    if (messages != previous_messages) std::ranges::for_each(messages, log);
    previous_messages = std::move(messages);
  }
}

}  // namespace inquest
