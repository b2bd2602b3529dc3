#pragma once

#include <string>

namespace inquest {

/// Names the input that this process is reading. If a library crashes or hangs on it, the command then ends with an
/// error that says which. For the main thread only; a batch uses worker processes instead.
class WorkingOn {
 public:
  explicit WorkingOn(const std::string& input);
  WorkingOn(const WorkingOn&) = delete;
  WorkingOn& operator=(const WorkingOn&) = delete;
  ~WorkingOn();

  /// Turns the reports on. While `json` is true, they go to standard output too.
  static void report_mishaps(const bool& json, int exit_status);

 private:
  std::string name_;
  const char* outer_;
};

}  // namespace inquest
