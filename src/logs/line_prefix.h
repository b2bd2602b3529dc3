#pragma once

#include <optional>
#include <string_view>

namespace inquest {

/// Something that a launcher or a logger put in front of a line.
struct LinePrefix {
  enum class Kind : std::uint8_t { noise, rank, host, other };

  Kind kind = Kind::noise;
  /// What tells this writer's lines from the others'; empty for a time stamp.
  std::string_view tag;
  std::string_view rest;
};

/// Takes one time stamp, or one tag of mpirun, srun, pdsh, torchrun, Ray or syslog, off the front of a line.
std::optional<LinePrefix> take_prefix(std::string_view line);

}  // namespace inquest
