#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/case.h"
#include "signature/runtime_frames.h"

namespace inquest {

/// What every engine computes from a case's derived part, so that queries need not decode it.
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

class CaseFactsBuilder {
 public:
  /// The store's own runtime frames, which traits skip.
  void set_runtime_frames(std::vector<std::string> lines);
  CaseFacts of(const Derived& derived);

 private:
  std::vector<std::string> runtime_lines_;
  std::optional<RuntimeFrames> runtime_;
  std::string content_;
  /// A cache: traits are slow to compute, and many cases have the same ones.
  std::unordered_map<std::string, std::pair<std::uint64_t, std::string>> fingerprint_and_traits_;
};

/// The innermost frames, which the `frames` view shows. The case itself keeps every frame.
std::span<const Frame> listed_frames(const Derived& derived);
/// Empty for an imported frame.
std::string_view listed_trust(const Frame& frame);

/// Appends to a text that will be hashed. A length prefix makes the boundaries between parts unambiguous.
inline void append_part(std::string& content, std::string_view part) {
  auto size = static_cast<std::uint32_t>(part.size());
  content.append(as_text(writable_bytes(size))).append(part);
}

std::string digest_of(std::string_view content);

}  // namespace inquest
