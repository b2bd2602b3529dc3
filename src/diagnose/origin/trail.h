#pragma once

#include <functional>

#include "code/value_flow.h"

namespace inquest {

/// One place that held the bad value, or that value less an offset.
struct TrailStep {
  ValueFlow* flow = nullptr;
  Location location;
  std::size_t point = 0;
  /// What it held, if that is known.
  std::optional<std::uint64_t> value;
  /// False if an unknown index, or the turns of a loop, have been added since: it then held something near `value`.
  bool is_exact = true;
};

/// Where one path back from the fault ends.
struct TrailEnd {
  /// From the fault backward; never empty. The last step got its value by `definition`.
  std::vector<TrailStep> steps;
  Definition definition;
  /// For a load: where it read, and what is there now.
  std::optional<Address> address;
  std::optional<std::uint64_t> holds_now;
  /// Whether that is the bad value.
  bool is_confirmed = false;
  /// On some path to this end, an unknown amount was added to the value.
  bool may_have_moved = false;

  ValueFlow& flow() const { return *steps.back().flow; }
  std::optional<std::uint64_t> value() const { return steps.back().value; }
};

/// The paths by which a value can have reached a fault, without those that the dump rules out.
struct Trail {
  /// Owns every step's flow.
  std::shared_ptr<ValueFlow> innermost;
  /// Empty if the code could not be followed.
  std::vector<TrailEnd> ends;

  /// Null unless there is exactly one end, and it is a load.
  const TrailEnd* only_load() const;
};

struct TrailRules {
  /// The value is a number, so that neither part of a sum is its source.
  bool is_number = false;
  /// One of its bits may have changed on the way.
  bool may_be_flipped = false;
  /// Says whether debug information gives a pointer's type to what a copy or a load reads. It may be empty.
  std::function<bool(ValueFlow&, const Definition&)> is_pointer;
};

/// Follows the value of `start` backward.
std::vector<TrailEnd> follow_back(ProcessImage& image, const TrailStep& start, const TrailRules& rules = {});
/// The same for the value that a register or memory operand has where `flow` stands.
std::vector<TrailEnd> follow_operand(ProcessImage& image, ValueFlow& flow, const Operand& operand, std::uint64_t value,
                                     const TrailRules& rules);
/// The same for the pointer in a memory operand's address. Empty if it has none.
std::vector<TrailEnd> follow_pointer(ProcessImage& image, ValueFlow& flow, const Operand& operand,
                                     const TrailRules& rules);

/// Whether a value is null, or null plus or minus the offset of a member.
constexpr bool is_near_null(std::uint64_t value) {
  constexpr std::uint64_t reach = 64 << 10;
  return value + reach < 2 * reach;
}

}  // namespace inquest
