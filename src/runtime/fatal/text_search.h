#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "dump/process_image.h"
#include "unwind/unwinder.h"

namespace inquest {

/// Looks in a dump for the text that a thread printed as it died.
class TextSearch {
 public:
  /// The machine frames up to `last_frame` are those that reported the failure.
  TextSearch(ProcessImage& image, const RawStack& stack, std::size_t last_frame);

  /// Given the printable text round a match, split where the match starts, it returns the message, or nothing.
  using Extract = std::function<std::string(std::string_view before, std::string_view from)>;

  /// Tries the stack, then the data of the libraries on it, then what it points at, and last the rest of memory.
  std::string find(std::string_view start, const Extract& extract);
  /// The text that a printf format gave.
  std::string find_formatted(std::string_view format);

  /// The texts that the frames from `first` up to `last` point at: with a NUL at their end, as in C; or with their
  /// length beside the pointer, as in Rust and Go.
  std::vector<std::string> terminated_texts(std::size_t first, std::size_t last);
  std::vector<std::string> counted_texts(std::size_t first, std::size_t last);

  /// Those frames, and the stack below them that their finished calls used.
  Range stack_range() const;

 private:
  Range frames_range(std::size_t first, std::size_t last) const;
  std::vector<Range> library_data() const;
  std::vector<Range> pointed_memory() const;
  std::string find_in(const std::vector<Range>& ranges, std::string_view start, const Extract& extract,
                      bool must_agree);

  ProcessImage& image_;
  const RawStack& stack_;
  std::size_t last_frame_;
};

/// The text up to its first line end, and the text after its last one.
std::string_view first_line(std::string_view text);
std::string_view last_line(std::string_view text);

/// The constant parts of a printf format, between its conversions. A text with no conversion is one part.
std::vector<std::string> literal_parts(std::string_view format);

/// Whether a constant is the name of a source file, as __FILE__ gives.
bool is_source_path(std::string_view text);

}  // namespace inquest
