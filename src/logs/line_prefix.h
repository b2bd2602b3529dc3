#pragma once

#include <optional>
#include <string_view>

namespace inquest {

/// Text that a launcher or a logger put in front of a line.
struct LinePrefix {
  enum class Kind : std::uint8_t { noise, rank, host, other };

  Kind kind = Kind::noise;
  /// Identifies the writer of the line; empty for a time stamp.
  std::string_view tag;
  std::string_view rest;
};

/// Splits off the first prefix: a time stamp, or a tag of mpirun, srun, pdsh, torchrun, Ray or syslog.
std::optional<LinePrefix> take_prefix(std::string_view line);

}  // namespace inquest
