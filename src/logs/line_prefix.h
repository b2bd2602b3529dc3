#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/folded.h"

namespace inquest {

/// Text that a launcher or a logger put in front of a line.
struct LinePrefix {
  /// `syslog` is "host program[pid]: ", and `learned` a prefix that only the log's own lines revealed.
  enum class Kind : std::uint8_t { noise, rank, host, syslog, other, learned };

  Kind kind = Kind::noise;
  /// Identifies the writer of the line; empty for a time stamp.
  std::string_view tag;
  std::string_view rest;
  /// These two are set where the prefix names a process. With `syslog`, they also tell writers apart.
  std::string_view program;
  std::string_view pid;
  /// A time stamp in one of syslog's two forms, so that a host's name may follow.
  bool precedes_host = false;
  /// A bare number could also be a thread's or a line's.
  bool is_surely_rank = false;
};

/// Splits off the first prefix of a form that says something: a time stamp, or a tag of mpirun, srun, pdsh, torchrun,
/// Ray, Valgrind, Kubernetes or syslog. `previous` is the prefix before it, if there is one.
std::optional<LinePrefix> take_prefix(std::string_view line, const LinePrefix* previous = nullptr);

/// How much of the line is time stamps and syslog's or Kubernetes' tags.
std::size_t logger_prefix_size(std::string_view line);

/// Appends the part of the prefix that tells its writer from others.
void append_to_key(std::string& key, const LinePrefix& prefix);

/// What a line's prefixes say of its writer.
struct WriterFacts {
  Source source;
  /// Unlike the source's, these two are set only if the prefix is unlikely to be anything else.
  std::string host;
  std::optional<std::int64_t> rank;
  std::string program;
  std::optional<ThreadId> pid;
};

WriterFacts facts_of(std::span<const LinePrefix> prefixes);

}  // namespace inquest
