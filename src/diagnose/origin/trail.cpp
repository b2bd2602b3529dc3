#include "diagnose/origin/trail.h"

#include <algorithm>
#include <bit>
#include <set>

#include "code/indexes.h"

namespace inquest {
namespace {

using Kind = Definition::Kind;
using Value = std::optional<std::uint64_t>;

Value minus(Value value, std::uint64_t amount) {
  return value ? Value(*value - amount) : std::nullopt;
}

class Follower {
 public:
  Follower(ProcessImage& image, const TrailRules& rules) : image_(image), rules_(rules) {}

  void follow(TrailStep step) {
    constexpr std::size_t max_steps = 400;
    // To come to a place again with another value, a path must have gone round a loop or added another offset.
    const auto [first, is_new] = first_values_.try_emplace({step.flow, step.location, step.point}, step.value);
    if (!is_new && first->second != step.value) step.is_exact = false;
    if (!visited_.emplace(step.flow, step.location, step.point, step.is_exact).second) return;
    steps_.push_back(step);
    const std::vector<Definition>& reaching =
        step.flow->definitions(step.location, step.point, step.is_exact && step.value == 0U && !rules_.may_be_flipped);
    if (visited_.size() > max_steps) {
      end_at({.at = step.point});
    } else {
      const bool was_certain = std::exchange(is_certain_, is_certain_ && reaching.size() == 1);
      for (const Definition& definition : reaching) take(definition);
      is_certain_ = was_certain;
    }
    steps_.pop_back();
  }

  /// For a value that no register holds.
  void start_with(const TrailStep& step, const Definition& definition) {
    steps_.push_back(step);
    take(definition);
  }

  std::vector<TrailEnd> finish() {
    // The dump cannot rule out a load from memory that the code may have written since.
    if (std::ranges::none_of(ends_, &TrailEnd::is_confirmed)) {
      const bool are_all_left = ends_.empty();
      for (TrailEnd& end : changed_since_) {
        if (are_all_left || end.flow().may_have_stored(end.definition.memory.value, end.definition.at))
          ends_.push_back(std::move(end));
      }
    }
    std::ranges::stable_partition(ends_, [](const TrailEnd& end) { return end.steps.back().is_exact; });
    std::vector<TrailEnd> distinct;
    for (TrailEnd& end : ends_) {
      const auto same = std::ranges::find_if(distinct, [&](const TrailEnd& other) {
        return &other.flow() == &end.flow() && other.definition.at == end.definition.at &&
               other.definition.kind == end.definition.kind && other.steps.back().location == end.steps.back().location;
      });
      end.may_have_moved = !end.steps.back().is_exact;
      if (same == distinct.end()) {
        distinct.push_back(std::move(end));
      } else if (end.may_have_moved) {
        same->may_have_moved = true;
      }
    }
    return distinct;
  }

 private:
  void end_at(const Definition& definition) { ends_.push_back({steps_, definition}); }

  /// Whether a step can have held this, judging by the bytes that an instruction of this size moves.
  bool fits(const TrailStep& step, std::uint64_t held, unsigned size) const {
    constexpr std::uint64_t max_distance = 16 << 20;
    if (!step.value) return true;
    if (!step.is_exact && is_near_null(*step.value)) return is_near_null(held);
    if (!step.is_exact) return held - *step.value + max_distance < 2 * max_distance;
    const std::uint64_t differing = (held ^ *step.value) << (size > 0 && size < 8 ? 64 - 8 * size : 0);
    return std::popcount(differing) <= (rules_.may_be_flipped ? 1 : 0);
  }

  void take(const Definition& definition) {
    const TrailStep step = steps_.back();
    ValueFlow& flow = *step.flow;
    switch (definition.kind) {
      case Kind::constant:
      case Kind::slot_address:
        if (const Value held = flow.result_of(definition); !held || fits(step, *held, 4)) end_at(definition);
        break;
      case Kind::copy:
        take_copy(step, definition);
        break;
      case Kind::adjusted:
        rules_.is_number ? end_at(definition) : take_adjusted(step, definition);
        break;
      case Kind::sum:
        rules_.is_number ? end_at(definition) : take_sum(step, definition);
        break;
      case Kind::load:
        take_load(step, definition);
        break;
      case Kind::entry:
        take_argument(step, definition);
        break;
      default:
        end_at(definition);
    }
  }

  void take_copy(const TrailStep& step, const Definition& copy) {
    // A null pointer would have faulted on a loop's first turn.
    const bool is_step = is_loop_step(*step.flow, copy, step.location);
    if (is_step && step.value == 0U && step.is_exact) return;
    const TrailStep before{step.flow, copy.from, copy.at, minus(step.value, copy.offset), step.is_exact && !is_step};
    const Value known = is_certain_ ? std::nullopt : step.flow->value(copy.from, copy.at);
    if (!known || fits(before, *known, copy.size)) follow(before);
  }

  /// Follows the pointer that an instruction moved by an unknown amount.
  void take_adjusted(const TrailStep& step, const Definition& adjusted) {
    const Value known = step.flow->value(adjusted.from, adjusted.at);
    follow({step.flow, adjusted.from, adjusted.at, known ? known : step.value, known.has_value()});
  }

  /// Whether the pointer in a sum is its first part or its second; nothing if that cannot be told.
  std::optional<bool> is_first_the_pointer(ValueFlow& flow, const Definition& sum, Value first, Value second) {
    if (sum.scale != 1) return true;
    const bool has_load = sum.memory.kind == Operand::Kind::memory;
    const auto is_mapped = [&](Value value) {
      return value && image_.mapping_at(image_.architecture().untagged(*value)) != nullptr;
    };
    if (is_mapped(first) != is_mapped(second)) return is_mapped(first);
    if (rules_.is_pointer) {
      const bool is_first_typed = rules_.is_pointer(flow, {.kind = Kind::copy, .at = sum.at, .from = sum.from});
      const Definition other{
          .kind = has_load ? Kind::load : Kind::copy, .at = sum.at, .from = sum.other, .memory = sum.memory};
      if (is_first_typed != rules_.is_pointer(flow, other)) return is_first_typed;
    }
    const bool is_first_an_index = is_index(image_, flow, sum.from, sum.at);
    if (is_first_an_index != (!has_load && is_index(image_, flow, sum.other, sum.at))) return !is_first_an_index;
    if (!first || !second) return std::nullopt;
    if (is_near_null(*first) != is_near_null(*second) && *first != 0 && *second != 0) return is_near_null(*second);
    if ((*first == 0) != (*second == 0)) return (*first == 0) == is_near_null(*first + *second);
    return std::nullopt;
  }

  void take_sum(const TrailStep& step, const Definition& sum) {
    ValueFlow& flow = *step.flow;
    const bool has_load = sum.memory.kind == Operand::Kind::memory;
    const Definition load{.kind = Kind::load, .at = sum.at, .memory = sum.memory, .size = sum.memory.size};
    const Value total = step.is_exact ? minus(step.value, sum.offset) : std::nullopt;
    Value first = flow.value(sum.from, sum.at);
    Value second = has_load ? flow.result_of(load) : flow.value(sum.other, sum.at);
    if (!first && second) first = minus(total, *second * sum.scale);
    if (first && !second && sum.scale == 1) second = minus(total, *first);
    const auto is_first = is_first_the_pointer(flow, sum, first, second);
    if (!is_first || (!has_load && sum.from == sum.other)) return end_at(sum);
    const Value pointer = *is_first ? first : second;
    const TrailStep input{&flow, *is_first ? sum.from : sum.other, sum.at, pointer ? pointer : step.value,
                          pointer.has_value()};
    // If the pointer is sound, the index is what went wrong.
    const auto is_mapped = [&](Value value) { return value && image_.mapping_at(*value) != nullptr; };
    if (is_mapped(pointer) && !is_mapped(step.value)) return end_at(sum);
    if (*is_first || !has_load) return follow(input);
    start_with(input, load);
    steps_.pop_back();
  }

  void take_load(TrailStep step, const Definition& load) {
    step.value = minus(step.value, load.offset);
    TrailEnd end{steps_, load, step.flow->address_of(load.memory, load.at), step.flow->result_of(load)};
    end.steps.back() = step;
    // A load from memory that is not there would itself have faulted.
    if (end.address && *end.address < 4096) return;
    const bool may_be_source = !end.holds_now || fits(step, *end.holds_now, load.size);
    end.is_confirmed = end.holds_now && step.value && may_be_source;
    (may_be_source ? ends_ : changed_since_).push_back(std::move(end));
  }

  void take_argument(const TrailStep& step, const Definition& entry) {
    const auto passed = step.flow->in_caller(entry.from);
    if (!passed) return end_at(entry);
    ValueFlow* caller = step.flow->caller();
    const std::size_t before = ends_.size() + changed_since_.size();
    follow({caller, *passed, caller->stop, step.value, step.is_exact});
    // If nothing in the caller fits, the trail is certain only as far as this argument.
    if (is_certain_ && ends_.size() + changed_since_.size() == before) end_at(entry);
  }

  ProcessImage& image_;
  const TrailRules& rules_;
  std::vector<TrailEnd> ends_;
  /// Loads whose memory now holds something else.
  std::vector<TrailEnd> changed_since_;
  std::vector<TrailStep> steps_;
  std::map<std::tuple<const ValueFlow*, Location, std::size_t>, Value> first_values_;
  std::set<std::tuple<const ValueFlow*, Location, std::size_t, bool>> visited_;
  /// No other path than the current one has been met so far.
  bool is_certain_ = true;
};

}  // namespace

const TrailEnd* Trail::only_load() const {
  return ends.size() == 1 && ends[0].definition.kind == Kind::load ? ends.data() : nullptr;
}

std::vector<TrailEnd> follow_back(ProcessImage& image, const TrailStep& start, const TrailRules& rules) {
  Follower follower(image, rules);
  follower.follow(start);
  return follower.finish();
}

std::vector<TrailEnd> follow_operand(ProcessImage& image, ValueFlow& flow, const Operand& operand, std::uint64_t value,
                                     const TrailRules& rules) {
  if (operand.kind == Operand::Kind::reg) return follow_back(image, {&flow, {operand.base}, flow.stop, value}, rules);
  if (const auto slot = flow.slot_of(operand, flow.stop))
    return follow_back(image, {&flow, {.slot = *slot}, flow.stop, value}, rules);
  Follower follower(image, rules);
  if (operand.kind == Operand::Kind::memory)
    follower.start_with({&flow, {}, flow.stop, value},
                        {.kind = Kind::load, .at = flow.stop, .memory = operand, .size = operand.size});
  return follower.finish();
}

std::vector<TrailEnd> follow_pointer(ProcessImage& image, ValueFlow& flow, const Operand& operand,
                                     const TrailRules& rules) {
  // A displacement inside a module is the address of a table, and the registers are its index.
  if (operand.base == no_register || operand.segment != no_register || image.module_at(operand.value) != nullptr)
    return {};
  if (operand.index == no_register)
    return follow_back(image, {&flow, {operand.base}, flow.stop, flow.value({operand.base}, flow.stop)}, rules);
  Follower follower(image, rules);
  follower.start_with(
      {&flow, {}, flow.stop, minus(flow.address_of(operand, flow.stop), operand.value)},
      {.kind = Kind::sum, .at = flow.stop, .from = {operand.base}, .other = {operand.index}, .scale = operand.scale});
  return follower.finish();
}

}  // namespace inquest
