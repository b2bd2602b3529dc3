#include "diagnose/origin/trail.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace inquest {
namespace {

using Kind = Definition::Kind;
using Value = std::optional<std::uint64_t>;

/// Whether two values agree in the bytes that an instruction of this size moves.
bool agree(std::uint64_t one, std::uint64_t other, unsigned size) {
  return size > 0 && size < 8 ? (one ^ other) << (64 - 8 * size) == 0 : one == other;
}

class Follower {
 public:
  std::vector<TrailEnd> ends;
  /// Loads whose memory now holds something else. They count only if no other path is left.
  std::vector<TrailEnd> changed_since;

  void follow(TrailStep step) {
    constexpr std::size_t max_steps = 200;
    if (!visited_.emplace(step.flow, step.location, step.point).second) return;
    steps_.push_back(step);
    const std::vector<Definition>& reaching = step.flow->definitions(step.location, step.point);
    if (visited_.size() > max_steps) {
      end_at({.at = step.point});
    } else {
      const bool was_certain = std::exchange(is_certain_, is_certain_ && reaching.size() == 1);
      for (const Definition& definition : reaching) take(definition);
      is_certain_ = was_certain;
    }
    steps_.pop_back();
  }

  void start_with_load(TrailStep step, const Definition& load) {
    steps_.push_back(step);
    take(load);
  }

 private:
  void end_at(const Definition& definition) { ends.push_back({steps_, definition}); }

  void take(const Definition& definition) {
    const TrailStep step = steps_.back();
    ValueFlow& flow = *step.flow;
    switch (definition.kind) {
      case Kind::constant:
      case Kind::slot_address:
        if (!step.value || agree(flow.result_of(definition).value_or(*step.value), *step.value, 4)) end_at(definition);
        break;
      case Kind::copy:
        take_copy(step, definition);
        break;
      case Kind::sum:
        take_sum(step, definition);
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
    Value before = step.value ? Value(*step.value - copy.offset) : std::nullopt;
    // A pointer that steps through an array was another value when the loop began.
    const bool is_step = copy.offset != 0 && copy.from == step.location && !is_certain_;
    if (is_step) {
      before.reset();
      if (std::exchange(has_stepped_, true)) return;
      for (const Definition& start : step.flow->definitions(copy.from, copy.at)) {
        if (start.at != copy.at && step.value && *step.value >= 4096) {
          steps_.push_back({step.flow, copy.from, copy.at, std::nullopt});
          take(start);
          steps_.pop_back();
        }
      }
      return;
    }
    const Value known = is_certain_ ? std::nullopt : step.flow->value(copy.from, copy.at);
    if (!known || !before || agree(*known, *before, copy.size)) follow({step.flow, copy.from, copy.at, before});
  }

  /// The bad part of a sum is its pointer, unless that is sound and the index is not.
  void take_sum(const TrailStep& step, const Definition& sum) {
    ValueFlow& flow = *step.flow;
    if (sum.memory.kind == Operand::Kind::memory || !step.value) return end_at(sum);
    const Value total = *step.value - sum.offset;
    Value first = flow.value(sum.from, sum.at);
    Value second = flow.value(sum.other, sum.at);
    if (!first && second) first = *total - *second * sum.scale;
    if (first && !second && sum.scale == 1) second = *total - *first;
    if (first == 0U && (sum.scale > 1 || second != 0U)) return follow({&flow, sum.from, sum.at, first});
    if (second == 0U && sum.scale == 1 && first != 0U && *total < 65536)
      return follow({&flow, sum.other, sum.at, second});
    if (sum.scale > 1 && first && second && *second < (1 << 20)) return follow({&flow, sum.from, sum.at, first});
    end_at(sum);
  }

  void take_load(const TrailStep& step, const Definition& load) {
    TrailEnd end{steps_, load, step.flow->address_of(load.memory, load.at), step.flow->result_of(load)};
    const bool differs = end.holds_now && step.value && !agree(*end.holds_now, *step.value, load.size);
    if (end.holds_now && step.value && !differs) end.holds_now = step.value;
    // A load from memory that is not there would itself have faulted.
    if (end.address && *end.address < 4096) return;
    (differs ? changed_since : ends).push_back(std::move(end));
  }

  void take_argument(const TrailStep& step, const Definition& entry) {
    const auto passed = step.flow->in_caller(entry.from);
    if (!passed) return end_at(entry);
    ValueFlow* caller = step.flow->caller();
    const std::size_t before = ends.size() + changed_since.size();
    follow({caller, *passed, caller->stop, step.value});
    // If nothing in the caller fits, the trail is certain only as far as this argument.
    if (is_certain_ && ends.size() + changed_since.size() == before) end_at(entry);
  }

  std::vector<TrailStep> steps_;
  std::set<std::tuple<const ValueFlow*, Location, std::size_t>> visited_;
  /// No other path than the current one has been met so far.
  bool is_certain_ = true;
  bool has_stepped_ = false;
};

Trail finish(std::unique_ptr<ValueFlow> flow, Follower follower) {
  return {std::move(flow), std::move(follower.ends.empty() ? follower.changed_since : follower.ends)};
}

}  // namespace

const TrailEnd* Trail::only_load() const {
  return ends.size() == 1 && ends[0].definition.kind == Kind::load ? ends.data() : nullptr;
}

Trail follow_back(std::unique_ptr<ValueFlow> flow, Location location, std::uint64_t value) {
  Follower follower;
  if (flow) follower.follow({flow.get(), location, flow->stop, value});
  return finish(std::move(flow), std::move(follower));
}

Trail follow_operand(std::unique_ptr<ValueFlow> flow, const Operand& operand, std::uint64_t value) {
  if (!flow) return {};
  if (operand.kind == Operand::Kind::reg) return follow_back(std::move(flow), {operand.base}, value);
  if (const auto slot = flow->slot_of(operand, flow->stop)) return follow_back(std::move(flow), {.slot = *slot}, value);
  Follower follower;
  if (operand.kind == Operand::Kind::memory)
    follower.start_with_load({flow.get(), {}, flow->stop, value},
                             {.kind = Kind::load, .at = flow->stop, .memory = operand, .size = operand.size});
  return finish(std::move(flow), std::move(follower));
}

}  // namespace inquest
