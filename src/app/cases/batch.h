#pragma once

#include <functional>
#include <span>
#include <vector>

#include "store/store.h"

namespace inquest {

/// Called with the number of finished tasks and the total.
using Progress = std::function<void(std::size_t done, std::size_t total)>;

/// Buffers cases and writes them a few times a second, so that a kill loses few and the store is seldom locked.
class Batch {
 public:
  explicit Batch(std::function<void(std::span<const EncodedCase>)> write) : write_(std::move(write)) {}

  void add(EncodedCase encoded) { cases_.push_back(std::move(encoded)); }
  void flush_if_due();
  void flush();

 private:
  std::function<void(std::span<const EncodedCase>)> write_;
  std::vector<EncodedCase> cases_;
  std::int64_t due_ = 0;
};

}  // namespace inquest
