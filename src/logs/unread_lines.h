#pragma once

#include <string>
#include <string_view>

namespace inquest {

/// Counts the lines that look like frames but that no dialect could read, so that none is dropped silently.
class UnreadLines {
 public:
  void add(std::string_view line);
  /// Adds the line if it has the marks of a frame, perhaps in an unknown format or behind an unknown prefix.
  void add_if_frame_like(std::string_view line);

  bool empty() const { return count_ == 0; }
  /// A sentence with the count and the first line.
  std::string describe() const;

 private:
  std::size_t count_ = 0;
  std::string first_;
};

}  // namespace inquest
