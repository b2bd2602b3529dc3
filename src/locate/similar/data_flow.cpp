#include "locate/similar/data_flow.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "locate/routine_names.h"

namespace inquest {
namespace {

enum Label : std::uint8_t {
  load_label = DataFlow::first_private,
  store_label,
  compare_label,
  test_label,
  call_label,
  jump_label,
  return_label,
  argument_label,
  constant_label,
  address_label,
  stack_label
};

}  // namespace

std::uint32_t hash_of_name(std::string_view name) {
  constexpr std::size_t compared_letters = 24;
  std::string plain;
  if (name.starts_with('"')) {
    // Debuggers shorten strings, and escape some of their characters.
    plain = name.substr(0, std::min(compared_letters, name.find_first_of("\\\n\t\r\"", 1)));
  } else if (!name.empty()) {
    plain = comparable_name(name);
    // _FORTIFY_SOURCE turns memcpy into __memcpy_chk.
    if (name.starts_with("__") && plain.ends_with("chk")) plain.resize(plain.size() - 3);
  }
  return plain.empty() ? 0 : static_cast<std::uint32_t>(hash64(plain));
}

std::span<const Feature> Trace::features_of(Range indexes) const {
  const std::size_t first = instructions[indexes.start].first_feature;
  const std::size_t end = indexes.end < instructions.size() ? instructions[indexes.end].first_feature : features.size();
  return std::span(features).subspan(first, end - first);
}

void DataFlow::restart() {
  trace_.instructions.clear();
  trace_.features.clear();
  nodes_.resize(1);
  state_ = {};
  slots_ = {};
  last_slot_.reset();
  written_since_call_ = 0;
  waiting_.clear();
}

void DataFlow::begin_instruction(Range extent, std::uint32_t form, std::uint32_t spelling) {
  const bool starts_block = has_ended_block();
  if (starts_block) {
    state_ = {};
    written_since_call_ = 0;
  }
  for (; !waiting_.empty() && waiting_.begin()->first <= extent.start; waiting_.erase(waiting_.begin())) {
    if (starts_block && waiting_.begin()->first == extent.start) state_ = waiting_.begin()->second;
  }
  trace_.instructions.push_back({extent, static_cast<std::uint32_t>(trace_.features.size())});
  emit(FeatureKind::form, form);
  emit(FeatureKind::spelling, spelling);
}

void DataFlow::end_routine() {
  if (trace_.instructions.empty()) return;
  trace_.instructions.back().ends_block = true;
  trace_.instructions.back().ends_routine = true;
}

std::uint32_t DataFlow::name_at(Address target) {
  if (image_ == nullptr) return 0;
  const auto look_up = [&] {
    std::unique_lock lock(image_->names_mutex);
    const std::string name = image_->name_of_target(trace_.instructions.back(), target);
    lock.unlock();
    return hash_of_name(name);
  };
  // In an object the target is a placeholder, and the name depends on the instruction.
  if (!image_->linked) return look_up();
  const auto [entry, is_new] = names_.try_emplace(target);
  if (is_new) entry->second = look_up();
  return entry->second;
}

DataFlow::Value DataFlow::make(Node node) {
  nodes_.push_back(node);
  return static_cast<Value>(nodes_.size() - 1);
}

void DataFlow::emit(FeatureKind kind, std::uint32_t hash) {
  trace_.features.push_back((hash & ~Feature{feature_kind_count - 1}) | static_cast<Feature>(kind));
}

void DataFlow::emit_number(std::int64_t number) {
  // The smallest are everywhere.
  if (number < -1 || number > 8) emit(FeatureKind::number, mixed(constant_label, number));
}

DataFlow::Value DataFlow::read(unsigned reg) {
  Value& value = state_.registers.at(reg);
  if (value == no_value) value = make({});
  return value;
}

void DataFlow::write(unsigned reg, Value value) {
  if (Node& node = nodes_[value]; node.kind == Node::Kind::immediate) {
    node.kind = Node::Kind::constant;
    emit(FeatureKind::operation, node.label);
  }
  state_.registers.at(reg) = value;
  written_since_call_ |= std::uint64_t{1} << reg;
}

DataFlow::Value DataFlow::immediate(std::int64_t number) {
  emit_number(number);
  return make({mixed(constant_label, number), Node::Kind::immediate, number});
}

DataFlow::Value DataFlow::address(std::uint32_t name) {
  if (name != 0) emit(FeatureKind::name, name);
  emit(FeatureKind::operation, mixed(address_label, 0));
  return make({address_label});
}

DataFlow::Value DataFlow::stack_address() {
  return make({stack_label, Node::Kind::stack});
}

DataFlow::Value DataFlow::page(Address start) {
  return make({address_label, Node::Kind::page, static_cast<std::int64_t>(start)});
}

std::optional<Address> DataFlow::page_in(Value value) const {
  return nodes_[value].kind == Node::Kind::page ? std::optional<Address>(nodes_[value].number) : std::nullopt;
}

std::optional<std::int64_t> DataFlow::constant_in(Value value) const {
  const Node& node = nodes_[value];
  return node.kind == Node::Kind::immediate || node.kind == Node::Kind::constant ? std::optional(node.number)
                                                                                 : std::nullopt;
}

void DataFlow::use(Value value, std::uint32_t label) {
  if (value == no_value) return;
  Node& node = nodes_[value];
  if (node.label != 0) emit(FeatureKind::flow, mixed(node.label, label));
  if (node.kind != Node::Kind::other) return;
  for (const std::uint32_t other : node.users) {
    if (other != 0) emit(FeatureKind::sibling, mixed(std::min(label, other), std::max(label, other)));
  }
  if (std::ranges::count(node.users, label) == 0) node.users = {label, node.users[0], node.users[1]};
}

std::uint32_t DataFlow::emit_access(std::uint32_t operation, const Access& access) {
  const std::uint32_t label = mixed(mixed(operation, access.size << 8 | access.scale), access.offset);
  emit(FeatureKind::operation, label);
  emit_number(access.offset);
  use(access.base, label);
  use(access.index, label + 1);
  return label;
}

std::pair<std::int64_t, DataFlow::Value>& DataFlow::use_slot(std::int64_t slot) {
  if (last_slot_) emit(FeatureKind::distance, mixed(stack_label, slot - *last_slot_));
  last_slot_ = slot;
  return slots_.at(mixed(slot, 0) % slots_.size());
}

DataFlow::Value DataFlow::load(const Access& access) {
  if (!access.slot) return make({emit_access(load_label, access)});
  auto& [slot, value] = use_slot(*access.slot);
  if (slot != *access.slot || value == no_value) value = make({});
  slot = *access.slot;
  return value;
}

void DataFlow::store(const Access& access, Value value) {
  if (!access.slot) return use(value, emit_access(store_label, access) + 2);
  if (nodes_[value].kind == Node::Kind::immediate) emit(FeatureKind::operation, nodes_[value].label);
  // A callee may change a slot that holds a constant, so only other values are followed.
  use_slot(*access.slot) = {*access.slot, constant_in(value) ? no_value : value};
}

DataFlow::Value DataFlow::compute(std::uint32_t operation, Value left, Value right) {
  const Node& second = nodes_[right];
  const bool has_immediate = second.kind == Node::Kind::immediate;
  const std::uint32_t label = has_immediate ? mixed(operation, second.number) : mixed(0, operation);
  emit(FeatureKind::operation, label);
  // Another build may have the constant in the instruction.
  if (second.kind == Node::Kind::constant) emit(FeatureKind::operation, mixed(operation, second.number));
  use(left, label);
  if (!has_immediate && right != left) use(right, label);
  return make({label});
}

void DataFlow::compare(Value left, Value right) {
  compute(compare_label, left, right);
  state_.flags = {left, nodes_[right].kind == Node::Kind::immediate ? constant_in(right) : std::nullopt};
}

DataFlow::Value DataFlow::test_flags(Condition condition) {
  const auto& [value, constant] = state_.flags;
  if (value == no_value) return make({});
  // "x <= 5" and "x < 6" are one test.
  const bool includes_limit = condition == Condition::up_to || condition == Condition::signed_up_to;
  const unsigned kind = static_cast<unsigned>(condition) - (includes_limit ? 1 : 0);
  std::uint32_t label = mixed(test_label, kind);
  if (constant) label = mixed(label, static_cast<std::uint64_t>(*constant) + (includes_limit ? 1 : 0));
  emit(FeatureKind::operation, label);
  if (nodes_[value].label != 0) emit(FeatureKind::flow, mixed(nodes_[value].label, label));
  return make({label});
}

void DataFlow::branch(std::optional<Address> target) {
  constexpr Address max_followed_distance = 16 << 10;
  if (!target) return;
  TracedInstruction& instruction = trace_.instructions.back();
  instruction.target = *target;
  emit(FeatureKind::distance, mixed(jump_label, *target - instruction.start));
  if (*target - instruction.start < max_followed_distance) waiting_.try_emplace(*target, state_);
}

void DataFlow::jump(std::optional<Address> target, Value pointer, std::uint32_t name) {
  if (name != 0) emit(FeatureKind::name, name);
  if (pointer != no_value) compute(jump_label, pointer);
  branch(target);
  trace_.instructions.back().ends_block = true;
}

void DataFlow::call(Value pointer, std::uint32_t name, std::span<const unsigned> arguments, std::uint64_t preserved) {
  if (name != 0) emit(FeatureKind::name, name);
  if (pointer != no_value) compute(jump_label, pointer);
  emit(FeatureKind::operation, mixed(call_label, 0));
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if ((written_since_call_ >> arguments[i] & 1) != 0)
      use(state_.registers.at(arguments[i]), mixed(argument_label, i));
  }
  for (unsigned reg = 0; reg < register_count; ++reg) {
    if ((preserved >> reg & 1) == 0) state_.registers.at(reg) = no_value;
  }
  state_.flags = {};
  // Register 0 holds the result on every CPU.
  state_.registers[0] = make({call_label});
  written_since_call_ = 0;
}

void DataFlow::push_argument(Value value) {
  if (nodes_[value].kind == Node::Kind::immediate) emit(FeatureKind::operation, nodes_[value].label);
  use(value, argument_label);
}

void DataFlow::return_from_routine() {
  emit(FeatureKind::operation, mixed(return_label, 0));
  if ((written_since_call_ & 1) != 0) use(state_.registers[0], return_label);
  trace_.instructions.back().ends_block = true;
}

}  // namespace inquest
