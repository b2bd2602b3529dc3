#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "locate/images/code_image.h"

namespace inquest {

/// The kinds of fact about an instruction that a search compares.
enum class FeatureKind : std::uint8_t {
  /// What it does, with its constant or member offset: "load 8 bytes at 0x18".
  operation,
  /// A constant or an offset alone.
  number,
  /// One operation uses the result of another.
  flow,
  /// Two operations use one value, such as two members of one object.
  sibling,
  /// A callee, a variable or a string.
  name,
  // The rest seldom survive a rebuild, and only help to choose among routines that are alike. They are not indexed.
  /// The mnemonic and the kinds of its operands.
  form,
  /// The whole instruction with its registers, but without addresses and stack offsets.
  spelling,
  /// How far a branch goes, or how far a stack slot is from the one used before.
  distance
};
constexpr std::size_t feature_kind_count = 8;

/// A hash, whose low three bits are its kind. Indexes on disk hold these: see `index_version`.
using Feature = std::uint32_t;

constexpr FeatureKind kind_of(Feature feature) {
  return static_cast<FeatureKind>(feature % feature_kind_count);
}
constexpr bool is_indexed(Feature feature) {
  return kind_of(feature) <= FeatureKind::name;
}

constexpr std::uint32_t mixed(std::uint64_t first, std::uint64_t second) {
  std::uint64_t bits = (first + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 29 ^ second) * 0x94d049bb133111eb;
  return static_cast<std::uint32_t>((bits ^ bits >> 31) * 0xbf58476d1ce4e5b9 >> 32);
}

/// A hash of a symbol, in any debugger's spelling, or of a string that starts with a double quote; 0 if it is empty.
std::uint32_t hash_of_name(std::string_view name);

struct TracedInstruction : Range {
  /// Its features are those of the trace from here to the next instruction's.
  std::uint32_t first_feature = 0;
  /// Where it jumps or branches to; else 0.
  Address target = 0;
  /// The next instruction does not run after it.
  bool ends_block = false;
  /// A linker's padding follows, so the next instruction starts a routine.
  bool ends_routine = false;
};

/// A run of code with its features. It leaves out padding.
struct Trace {
  std::vector<TracedInstruction> instructions;
  std::vector<Feature> features;

  std::span<const Feature> features_of(Range indexes) const;
};

/// Turns what instructions do into features that depend on no register, stack slot or order. A CPU describes each
/// instruction by calling the members. A paste does not show where its inputs came from, so every feature of a part of
/// a routine must also be a feature of the whole.
class DataFlow {
 public:
  using Value = std::uint32_t;
  static constexpr Value no_value = 0;
  static constexpr std::size_t register_count = 64;

  /// A CPU may use the hash of a mnemonic for any other operation.
  static constexpr std::uint32_t add = 1, subtract = 2, multiply = 3, bitwise_and = 4, select = 5, first_private = 6;
  /// Each stands for a test and for its opposite. `up_to` includes the constant, and `below` does not.
  enum class Condition : std::uint8_t { other, equal, below, up_to, signed_below, signed_up_to };

  struct Access {
    Value base = no_value;
    Value index = no_value;
    unsigned scale = 0;
    std::int64_t offset = 0;
    unsigned size = 0;
    /// Set for the stack: it tells one slot from another.
    std::optional<std::int64_t> slot;
  };

  /// `image` names the targets of its code. It is null for a paste.
  DataFlow(const Architecture& architecture, CodeImage* image) : architecture_(architecture), image_(image) {}

  const Architecture& architecture() const { return architecture_; }
  const Trace& trace() const { return trace_; }
  /// Empties the trace, for another routine.
  void restart();

  void begin_instruction(Range extent, std::uint32_t form, std::uint32_t spelling);
  void end_routine();
  bool has_ended_block() const { return !trace_.instructions.empty() && trace_.instructions.back().ends_block; }
  /// The hash of the name of what the instruction refers to at an address of the image.
  std::uint32_t name_at(Address target);

  Value read(unsigned reg);
  void write(unsigned reg, Value value);
  Value immediate(std::int64_t number);
  /// The address of a global. `name` may be 0.
  Value address(std::uint32_t name);
  Value stack_address();
  /// The first page of a global, which later instructions complete.
  Value page(Address start);
  std::optional<Address> page_in(Value value) const;
  std::optional<std::int64_t> constant_in(Value value) const;

  Value load(const Access& access);
  void store(const Access& access, Value value);
  Value compute(std::uint32_t operation, Value left, Value right = no_value);
  void compare(Value left, Value right);
  /// The flags now say whether the value is zero.
  void set_flags(Value result) { state_.flags = {result, 0}; }
  Value test_flags(Condition condition);

  void branch(std::optional<Address> target);
  /// `pointer` is set for an indirect jump or call. A jump out of the routine is a tail call, which `name` shows.
  void jump(std::optional<Address> target, Value pointer, std::uint32_t name);
  void call(Value pointer, std::uint32_t name, std::span<const unsigned> arguments, std::uint64_t preserved);
  void push_argument(Value value);
  void return_from_routine();

 private:
  struct Node {
    enum class Kind : std::uint8_t { other, immediate, constant, page, stack };
    /// The operation that made it; 0 if that is unknown.
    std::uint32_t label = 0;
    Kind kind = Kind::other;
    std::int64_t number = 0;
    /// The latest operations that used it.
    std::array<std::uint32_t, 3> users{};
  };

  struct Flags {
    Value value = no_value;
    std::optional<std::int64_t> constant;
  };

  struct State {
    std::array<Value, register_count> registers{};
    Flags flags;
  };

  Value make(Node node);
  void emit(FeatureKind kind, std::uint32_t hash);
  void emit_number(std::int64_t number);
  void use(Value value, std::uint32_t label);
  std::pair<std::int64_t, Value>& use_slot(std::int64_t slot);
  std::uint32_t emit_access(std::uint32_t operation, const Access& access);

  const Architecture& architecture_;
  CodeImage* image_;
  Trace trace_;
  std::vector<Node> nodes_{1};
  State state_;
  /// One bit for each register. Only these can hold arguments that the code shows.
  std::uint64_t written_since_call_ = 0;
  std::array<std::pair<std::int64_t, Value>, 64> slots_{};
  std::optional<std::int64_t> last_slot_;
  /// For each target of a forward branch, the state there.
  std::map<Address, State> waiting_;
  std::unordered_map<Address, std::uint32_t> names_;
};

}  // namespace inquest
