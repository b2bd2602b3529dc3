#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "stacks/logs/line_reader.h"

namespace inquest {

/// Reads, inflates and cleans a long log on a second thread, while the first parses it.
class ReadAhead {
 public:
  ReadAhead(LineReader& reader, bool may_use_thread) : reader_(reader), may_use_thread_(may_use_thread) {}
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  /// As `LineReader::next_block`.
  std::optional<std::string_view> next_block();

 private:
  void read_all();

  LineReader& reader_;
  bool may_use_thread_;
  std::size_t bytes_read_ = 0;
  std::string current_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> ready_;
  std::vector<std::string> spare_;
  std::exception_ptr failure_;
  bool ended_ = false;
  std::thread thread_;
};

}  // namespace inquest
