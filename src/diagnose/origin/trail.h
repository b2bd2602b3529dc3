#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "code/value_flow.h"

namespace inquest {

/// One place that held the bad value, or that value less an offset.
struct TrailStep {
  ValueFlow* flow = nullptr;
  Location location;
  std::size_t point = 0;
  /// What it held, if that is known.
  std::optional<std::uint64_t> value;
};

/// Where one path back from the fault ends.
struct TrailEnd {
  /// From the fault backward; never empty. The last step got its value by `definition`.
  std::vector<TrailStep> steps;
  Definition definition;
  /// For a load: where it read, and what is there now.
  std::optional<Address> address;
  std::optional<std::uint64_t> holds_now;

  ValueFlow& flow() const { return *steps.back().flow; }
  std::optional<std::uint64_t> value() const { return steps.back().value; }
  /// Whether the memory that it was read from still holds the bad value.
  bool is_confirmed() const { return holds_now && holds_now == value(); }
};

/// The paths by which a value can have reached a fault, without those that the dump rules out.
struct Trail {
  /// Owns every step's flow.
  std::unique_ptr<ValueFlow> innermost;
  /// Empty if the code could not be followed.
  std::vector<TrailEnd> ends;

  /// Null unless there is exactly one end, and it is a load.
  const TrailEnd* only_load() const;
};

/// Follows the value that `location` has where `flow` stands.
Trail follow_back(std::unique_ptr<ValueFlow> flow, Location location, std::uint64_t value);

/// The same for the value that a memory operand of that instruction reads.
Trail follow_operand(std::unique_ptr<ValueFlow> flow, const Operand& operand, std::uint64_t value);

}  // namespace inquest
