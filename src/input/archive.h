#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "input/byte_source.h"

namespace inquest {

bool is_tar(std::string_view start);
bool is_debian_package(std::string_view start);

/// A regular file in an archive. Its name is only ever shown, never opened.
struct ArchiveMember {
  std::string name;
  WrapperFacts facts;
  /// Set where the archive is a plain file that holds the member's bytes in one piece.
  std::shared_ptr<ByteSource> in_place;
  /// As stored, so perhaps compressed. It is valid only during the visit.
  std::unique_ptr<PeekableStream> content;
};

/// Visits the regular files of a tar or a Debian package in order, and returns how many links and devices it passed.
/// Damage is thrown after the members before it have been visited.
std::size_t for_each_member(OpenInput archive, const std::function<void(ArchiveMember&)>& visit);

}  // namespace inquest
