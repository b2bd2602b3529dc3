#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "code/flow_graph.h"

namespace inquest {

/// Where a frame keeps a value: a register, or else a stack slot at an offset from its canonical frame address.
struct Location {
  Register reg = no_register;
  std::int64_t slot = 0;

  auto operator<=>(const Location&) const = default;
};

/// One way in which a location may have got its value.
struct Definition {
  enum class Kind : std::uint8_t {
    unknown,
    /// It has not changed since the function was entered.
    entry,
    /// `offset`.
    constant,
    /// `from` + `offset`.
    copy,
    /// `from` + `other` * `scale` + `offset`, where a scale of -1 is a subtraction. `memory` may stand for `other`.
    sum,
    /// `from`, plus or minus a multiple of `scale` that is not followed.
    adjusted,
    /// A multiple of `scale`, which cannot be a pointer. If `from` is a register, it is `from` * `scale` + `offset`.
    product,
    /// A read of `memory`.
    load,
    /// The result of the call.
    returned,
    /// The address of the slot at `offset`.
    slot_address,
    /// The slot's address was taken, and the call or the store may have written to it.
    written_indirectly,
  };

  Kind kind = Kind::unknown;
  /// The instruction, as an index into the graph.
  std::size_t at = 0;
  Location from;
  Location other;
  std::uint64_t scale = 1;
  std::int64_t offset = 0;
  Operand memory;
  /// In bytes.
  std::uint16_t size = 0;
};

/// Follows values backward through one frame's code, and says which of them the dump still shows. A point is the moment
/// just before an instruction last ran, and is given by that instruction's index.
class ValueFlow {
 public:
  /// Null if the frame's code is missing. The stack must outlive the result.
  static std::unique_ptr<ValueFlow> of(ProcessImage& image, const RawStack& stack, std::size_t frame);

  const FlowGraph graph;
  /// The index of the frame in its stack.
  const std::size_t frame;
  /// The point at which the frame stands: its fault, or its call.
  const std::size_t stop;

  /// All the definitions that can reach the point. For a value that `is_zero`, a path is left out if it tests the value
  /// and finds it not zero, or reads through it.
  const std::vector<Definition>& definitions(Location location, std::size_t point, bool is_zero = false);
  std::optional<std::uint64_t> value(Location location, std::size_t point);
  /// What the definition gave, when it last ran. A load gives what its memory holds now.
  std::optional<std::uint64_t> result_of(const Definition& definition);
  /// The address that a memory operand named at the point.
  std::optional<Address> address_of(const Operand& memory, std::size_t point);
  /// The slot that a memory operand names, if it is one.
  std::optional<std::int64_t> slot_of(const Operand& memory, std::size_t point);
  /// The slots whose addresses the code takes.
  const std::vector<std::int64_t>& addresses_taken();
  /// Whether a store with this displacement, through any pointer, may have run since the point.
  bool may_have_stored(std::uint64_t displacement, std::size_t point);
  const RawStack& stack() const { return stack_; }
  std::optional<Address> thread_pointer() const {
    return stack_.frames.front().registers.get(architecture_.thread_pointer);
  }
  std::optional<Address> frame_address() const { return frame_address_; }

  /// The calling frame, if its call led to this code's entry; else null.
  ValueFlow* caller();
  /// Where the caller had what this frame found in a location on entry.
  std::optional<Location> in_caller(Location location);

 private:
  ValueFlow(ProcessImage& image, const RawStack& stack, std::size_t index, FlowGraph code, std::size_t stands_at);

  std::vector<Definition> defined_by(std::size_t index, Location location);
  Definition read_operand(const Operand& operand, std::size_t index);
  std::vector<Definition> register_definitions(std::size_t index, Register reg);
  Definition sum_definition(std::size_t index);
  Definition arithmetic_definition(std::size_t index);
  Definition built_constant(std::size_t index);
  std::optional<std::int64_t> pushed_since(std::size_t point) const;
  std::optional<std::int64_t> stored_slot(Operand memory, std::size_t index);
  std::optional<Definition> slot_definition(std::size_t index, std::int64_t slot);
  bool is_tested_by(std::size_t index, Location location);
  bool shows_not_zero(std::size_t index, std::size_t next, Location location);
  void drop_choice_of_not_zero(std::size_t select, std::vector<Definition>& choices);
  bool is_spared_by(const Instruction& call, Register reg);
  bool is_given_away(std::int64_t slot);
  bool stores_through_pointer(std::size_t index);
  const std::vector<bool>& runs_after(std::size_t point);
  bool changes_after(Location location, std::size_t point);
  std::optional<std::uint64_t> current(Location location);
  std::optional<std::uint64_t> compute(Location location, std::size_t point);
  std::optional<std::uint64_t> from_a_copy(Location location, std::size_t point);

  ProcessImage& image_;
  const Architecture& architecture_;
  const RawStack& stack_;
  std::optional<Address> frame_address_;
  std::optional<std::unique_ptr<ValueFlow>> caller_;
  std::optional<std::vector<std::int64_t>> addresses_taken_;
  std::map<std::tuple<Location, std::size_t, bool>, std::vector<Definition>> definitions_;
  std::map<std::pair<Location, std::size_t>, std::optional<std::uint64_t>> values_;
  std::map<std::size_t, std::vector<bool>> runs_after_;
  std::map<std::pair<Address, Register>, bool> spared_;
};

}  // namespace inquest
