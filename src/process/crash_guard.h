#pragma once

#include <string>
#include <vector>

namespace inquest {

/// Names the input that this process is reading. If a library crashes or hangs on it, the command ends with an error
/// that names the input. For the main thread only; batch commands use worker processes instead.
class CrashGuard {
 public:
  /// Turns an error into the complete text for standard output.
  using FormatResult = std::string (*)(const std::string& error);

  explicit CrashGuard(const std::string& input);
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;
  ~CrashGuard();

  /// Enables the guards. Errors go to standard error; while `print_result` is true, also to standard output.
  static void report_crashes_and_hangs(const bool& print_result, int exit_status, FormatResult format);
  /// For a child process, whose crash is reported by its parent.
  static void disable();

 private:
  /// A signal handler may not allocate, so the output for each signal is formatted in advance.
  struct Report {
    std::string standard_error;
    std::string standard_output;
  };

  static void on_signal(int signal);

  std::vector<Report> reports_;
  const CrashGuard* outer_;
};

}  // namespace inquest
