#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "model/case.h"

namespace inquest {

/// What every engine works out from a case's derived part, so that queries need not decode it.
struct CaseFacts {
  std::string cluster;
  /// Equal digests mean equal `listed_frames`, and equal modules in the same order.
  std::string stack_digest;
  std::string modules_digest;
  std::uint64_t fingerprint = 0;
  std::optional<std::int64_t> cpu;
  std::string traits;
  /// The JSON object from which the `cases` view takes its other columns.
  std::string columns;
};

class FactFinder {
 public:
  CaseFacts of(const Derived& derived);

 private:
  std::string content_;
  /// Traits are slow to work out, and a population has few different ones.
  std::unordered_map<std::string, std::pair<std::uint64_t, std::string>> fingerprint_and_traits_;
};

/// What the `frames` view shows. The case itself keeps them all.
std::span<const Frame> listed_frames(const Derived& derived);
/// Empty for a frame that another system reported.
std::string_view listed_trust(const Frame& frame);

/// Adds to a text that is to be hashed. The length keeps the parts apart, whatever they hold.
inline void append_part(std::string& content, std::string_view part) {
  auto size = static_cast<std::uint32_t>(part.size());
  content.append(as_text(writable_bytes(size))).append(part);
}

std::string digest_of(std::string_view content);

}  // namespace inquest
