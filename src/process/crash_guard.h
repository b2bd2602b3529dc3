#pragma once

#include <string>

namespace inquest {

/// Names the input that this process is reading. If a library crashes or hangs on it, the command then ends with an
/// error that says which. For the main thread only; a batch uses worker processes instead.
class CrashGuard {
 public:
  explicit CrashGuard(const std::string& input);
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;
  ~CrashGuard();

  /// Turns the reports on. While `json` is true, they go to standard output too.
  static void report_crashes_and_hangs(const bool& json, int exit_status);

 private:
  std::string name_;
  const char* outer_;
};

}  // namespace inquest
