#pragma once

#include <memory>
#include <string>

namespace inquest {

/// A log that grows: the journal, the kernel's buffer, or a file.
class LogSource {
 public:
  virtual ~LogSource() = default;
  /// The whole lines that have come since the last call, up to about 16 MiB. It does not wait for more.
  virtual std::string read_new() = 0;
  /// Where the next call starts, in a form that `open_log_source` takes.
  virtual std::string position() const = 0;
  /// What its cases give as their path.
  virtual std::string name() const = 0;
};

/// `followed` is a value of --follow. With no position, it starts at this boot or at the file's first line.
/// Unless `stays_open`, it has only what was logged before this call.
std::unique_ptr<LogSource> open_log_source(const std::string& followed, const std::string& position, bool stays_open);

}  // namespace inquest
