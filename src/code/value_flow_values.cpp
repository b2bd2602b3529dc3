// What a location held at an earlier point, as far as the dump's registers and memory still show it.

#include <algorithm>

#include "code/value_flow.h"

namespace inquest {
namespace {

using Kind = Definition::Kind;
using Value = std::optional<std::uint64_t>;

Value truncated(Value value, unsigned size) {
  return value && size > 0 && size < 8 ? Value(*value & ((std::uint64_t{1} << 8 * size) - 1)) : value;
}

}  // namespace

/// The instructions that may have run between the point and the stop, the point's own included.
const std::vector<bool>& ValueFlow::runs_after(std::size_t point) {
  const auto [entry, is_new] = runs_after_.try_emplace(point, graph.size());
  std::vector<bool>& between = entry->second;
  if (!is_new || point == stop) return between;
  // Backward from the stop as far as the point, and then forward from the point through what that reached.
  std::vector<std::vector<std::size_t>> successors(graph.size());
  std::vector<bool> seen(graph.size());
  seen[stop] = true;
  for (std::vector<std::size_t> pending{stop}; !pending.empty();) {
    const std::size_t next = pending.back();
    pending.pop_back();
    for (const std::size_t before : graph.predecessors(next)) {
      successors[before].push_back(next);
      if (!seen[before] && before != point) pending.push_back(before);
      seen[before] = true;
    }
  }
  between[point] = true;
  for (std::vector<std::size_t> pending{point}; !pending.empty();) {
    const std::size_t next = pending.back();
    pending.pop_back();
    for (const std::size_t after : successors[next]) {
      // The stop counts only if the code can come round to it again without passing the point.
      if (between[after] || successors[after].empty()) continue;
      between[after] = true;
      pending.push_back(after);
    }
  }
  if (between[stop]) {
    const auto comes_back = [&](std::size_t after) { return after != point && (after == stop || between[after]); };
    between[stop] = std::ranges::any_of(successors[stop], comes_back);
  }
  return between;
}

bool ValueFlow::changes_after(Location location, std::size_t point) {
  const std::vector<bool>& between = runs_after(point);
  // Calls come last, as each needs its target's code.
  for (const bool calls : {false, true}) {
    for (std::size_t index = 0; index < graph.size(); ++index) {
      if (between[index] && (graph[index].operation == Operation::call) == calls &&
          !defined_by(index, location).empty())
        return true;
    }
  }
  return false;
}

bool ValueFlow::may_have_stored(std::uint64_t displacement, std::size_t point) {
  const std::vector<bool>& between = runs_after(point);
  const auto covers = [&](const Operand& operand) {
    return operand.kind == Operand::Kind::memory && operand.is_written && displacement - operand.value < operand.size;
  };
  for (std::size_t index = 0; index < graph.size(); ++index) {
    if (between[index] && std::ranges::any_of(graph[index].operands, covers) && stores_through_pointer(index))
      return true;
  }
  return false;
}

Value ValueFlow::current(Location location) {
  if (location.reg != no_register) return stack_.frames[frame].registers.get(location.reg);
  return frame_address_ ? image_.word(*frame_address_ + location.slot) : std::nullopt;
}

Value ValueFlow::value(Location location, std::size_t point) {
  constexpr std::size_t max_questions = 1000;
  // The entry is made first, so that a loop in the definitions gives "unknown".
  const auto [entry, is_new] = values_.try_emplace({location, point});
  if (is_new && values_.size() < max_questions) entry->second = compute(location, point);
  return entry->second;
}

Value ValueFlow::compute(Location location, std::size_t point) {
  if (const Value now = changes_after(location, point) ? std::nullopt : current(location)) return now;
  if (const Value copied = from_a_copy(location, point)) return copied;
  const std::vector<Definition>& reaching = definitions(location, point);
  // If the definition has run again since the point, it shows a later value.
  if (reaching.size() != 1 ||
      (reaching[0].kind != Kind::entry && reaching[0].kind != Kind::constant && runs_after(point)[reaching[0].at]))
    return std::nullopt;
  return result_of(reaching[0]);
}

/// The value may survive in a register or a slot that it was copied to.
Value ValueFlow::from_a_copy(Location location, std::size_t point) {
  const std::vector<Definition>& own = definitions(location, point);
  if (own.size() != 1 || location.reg == no_register || (own[0].kind != Kind::entry && runs_after(point)[own[0].at]))
    return std::nullopt;
  for (std::size_t index = 0; index < graph.size(); ++index) {
    const Instruction& copy = graph[index];
    const auto& [target, source, third, fourth, fifth, sixth] = copy.operands;
    if (copy.operation != Operation::move || source.kind != Operand::Kind::reg || source.base != location.reg ||
        source.size != architecture_.pointer_size)
      continue;
    const auto slot = slot_of(target, index);
    if (!slot && (target.kind != Operand::Kind::reg || target.base == no_register)) continue;
    const Location holder = slot ? Location{.slot = *slot} : Location{target.base};
    const std::vector<Definition>& copied = definitions(location, index);
    if (copied.size() != 1 || copied[0].at != own[0].at || copied[0].kind != own[0].kind ||
        (own[0].kind != Kind::entry && runs_after(index)[own[0].at]))
      continue;
    const std::vector<Definition>& held = definitions(holder, stop);
    const bool is_intact = std::ranges::all_of(held, [&](const Definition& one) {
      return one.kind == Kind::written_indirectly ? held.size() > 1 : one.at == index && one.kind == Kind::copy;
    });
    if (const Value now = is_intact ? current(holder) : std::nullopt) return now;
  }
  return std::nullopt;
}

std::optional<Address> ValueFlow::address_of(const Operand& memory, std::size_t point) {
  if (const auto slot = slot_of(memory, point)) return frame_address_ ? Value(*frame_address_ + *slot) : std::nullopt;
  Registers registers;
  for (const Register reg : {memory.base, memory.index}) {
    if (reg != no_register) registers.set(reg, value({reg}, point));
  }
  registers.set(memory.segment, stack_.frames.front().registers.get(memory.segment));
  return effective_address(memory, registers);
}

Value ValueFlow::result_of(const Definition& definition) {
  const auto load = [&]() -> Value {
    std::uint64_t loaded = 0;
    const auto address =
        definition.memory.size <= sizeof loaded ? address_of(definition.memory, definition.at) : std::nullopt;
    const bool is_read =
        address && image_.read(*address, writable_bytes(loaded).first(definition.memory.size)) == ReadStatus::ok;
    return is_read ? Value(loaded) : std::nullopt;
  };
  switch (definition.kind) {
    case Kind::constant:
      return architecture_.wrapped(definition.offset);
    case Kind::slot_address:
      return frame_address_ ? Value(*frame_address_ + definition.offset) : std::nullopt;
    case Kind::load:
      return load();
    case Kind::copy: {
      const Value from = value(definition.from, definition.at);
      return truncated(from ? Value(*from + definition.offset) : std::nullopt, definition.size);
    }
    case Kind::sum: {
      const Value from = value(definition.from, definition.at);
      const Value other =
          definition.memory.kind == Operand::Kind::memory ? load() : value(definition.other, definition.at);
      return truncated(from && other ? Value(*from + *other * definition.scale + definition.offset) : std::nullopt,
                       definition.size);
    }
    case Kind::product: {
      const Value from = definition.from.reg != no_register ? value(definition.from, definition.at) : std::nullopt;
      return truncated(from ? Value(*from * definition.scale + definition.offset) : std::nullopt, definition.size);
    }
    case Kind::entry: {
      const auto passed = in_caller(definition.from);
      return passed ? caller()->value(*passed, caller()->stop) : std::nullopt;
    }
    default:
      return std::nullopt;
  }
}

}  // namespace inquest
