#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "input/byte_source.h"

namespace inquest {

bool is_tar(std::string_view start);
bool is_debian_package(std::string_view start);

/// A regular file in an archive. Its name is only displayed, and is never opened as a path.
struct ArchiveMember {
  std::string name;
  WrapperFacts facts;
  /// Set if the archive is an uncompressed file in which the member's bytes are contiguous, at `range`.
  std::shared_ptr<ByteSource> in_place;
  Range range;
  /// The bytes as stored, which may be compressed. Valid only during the visit.
  std::unique_ptr<PeekableStream> content;
};

/// Any entry of an archive but a regular file.
struct ArchiveEntry {
  enum class Kind : std::uint8_t { folder, symbolic_link, hard_link, other };

  Kind kind = Kind::other;
  std::string name;
  std::string target;
};

/// Visits the regular files of a tar or a Debian package in order, and returns the number of links and devices skipped.
/// If the archive is damaged, the members before the damage are visited, and then an Error is thrown.
std::size_t for_each_member(OpenInput archive, const std::function<void(ArchiveMember&)>& visit,
                            const std::function<void(const ArchiveEntry&)>& visit_other = {});

}  // namespace inquest
