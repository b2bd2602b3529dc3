#pragma once

#include <functional>
#include <span>
#include <vector>

#include "store/store.h"

namespace inquest {

/// Told how many of how many tasks are done.
using Progress = std::function<void(std::size_t done, std::size_t total)>;

/// Gathers cases and writes them a few times a second: a kill loses little, and the store is seldom locked.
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

/// The fields of a message from a worker to its parent.
Bytes pack_fields(const std::vector<ByteView>& fields);
std::vector<ByteView> unpack_fields(ByteView message);

}  // namespace inquest
