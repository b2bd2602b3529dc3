#pragma once

// A log seldom gives a build id, and the file at a module's path may have been replaced since. So a file is used only
// if its code agrees with what the log says.

#include <optional>
#include <span>
#include <string>

#include "binary/search/binary_cache.h"

namespace inquest {

/// One frame of a module.
struct FramePlace {
  Address address = 0;
  std::string function;
  std::optional<std::uint64_t> function_offset;
  /// It may be the faulting instruction, rather than a return address.
  bool may_be_exact = false;
};

struct BuildFit {
  /// What to add to the file's addresses.
  Address bias = 0;
  /// Roughly how many tests it passed that another build would pass one time in ten.
  int support = 0;
};

/// Nothing if a frame contradicts the file. Without a `bias`, exactly one load address must fit, and fit well.
std::optional<BuildFit> fit_build(const BinaryCache::NamedFile& file, std::span<const FramePlace> frames,
                                  std::optional<Address> bias, BinaryCache& binaries);

/// Whether the file has these bytes at this address.
bool has_code(const BinaryCache::NamedFile& file, Address address, ByteView code, BinaryCache& binaries);

}  // namespace inquest
