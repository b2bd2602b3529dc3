// The paths that a value cannot have taken if it is zero.

#include <algorithm>

#include "code/value_flow.h"

namespace inquest {
namespace {

bool keeps_flags(const Instruction& instruction) {
  constexpr std::array operations = {Operation::move,       Operation::extend, Operation::load_address,
                                     Operation::nop,        Operation::select, Operation::load_pair,
                                     Operation::store_pair, Operation::push,   Operation::pop};
  return std::ranges::count(operations, instruction.operation) > 0;
}

}  // namespace

/// Whether the condition of a branch or a select is about the location's value, or a copy of it.
bool ValueFlow::is_tested_by(std::size_t index, Location location) {
  constexpr std::size_t max_distance = 8;
  std::optional<Location> tested;
  const Operand& named = graph[index].operands[1];
  if (graph[index].operation == Operation::branch && named.kind == Operand::Kind::reg && named.base != no_register)
    tested = Location{named.base};
  const auto step_back = [&](Location& one, std::size_t at) {
    const std::vector<Definition> own = defined_by(at, one);
    const bool is_copy = own.size() == 1 && own[0].kind == Definition::Kind::copy && own[0].offset == 0;
    if (is_copy) one = own[0].from;
    return own.empty() || is_copy;
  };
  for (std::size_t at = index; tested != location; --at) {
    if (index - at == max_distance || !std::ranges::equal(graph.predecessors(at), std::array{at - 1})) return false;
    const Instruction& before = graph[at - 1];
    if (!tested && before.operation == Operation::test_for_zero) {
      const Definition read = read_operand(before.operands[0], at - 1);
      if (read.kind != Definition::Kind::copy) return false;
      tested = read.from;
    } else if (!(tested ? step_back(*tested, at - 1) : keeps_flags(before)) || !step_back(location, at - 1)) {
      return false;
    }
  }
  return true;
}

/// Whether the location cannot be zero if the code went from one instruction to the next.
bool ValueFlow::shows_not_zero(std::size_t index, std::size_t next, Location location) {
  const Instruction& instruction = graph[index];
  if (instruction.operation == Operation::branch) {
    const bool is_taken = instruction.end() != graph[next].address;
    return instruction.condition == (is_taken ? BranchCondition::not_zero : BranchCondition::zero) &&
           is_tested_by(index, location);
  }
  const auto reads_through = [&](const Operand& operand) {
    return operand.kind == Operand::Kind::memory && operand.base == location.reg && operand.index == no_register &&
           operand.segment == no_register && operand.value < 4096 && (operand.is_read || operand.is_written);
  };
  return location.reg != no_register && instruction.operation != Operation::nop &&
         !instruction.mnemonic.starts_with("prefetch") && std::ranges::any_of(instruction.operands, reads_through) &&
         defined_by(index, location).empty();
}

/// `p != nullptr ? p : q` is null only by its second choice.
void ValueFlow::drop_choice_of_not_zero(std::size_t select, std::vector<Definition>& choices) {
  if (graph[select].condition == BranchCondition::other) return;
  const auto choice = choices.begin() + (graph[select].condition == BranchCondition::not_zero ? 0 : 1);
  if (choice->kind == Definition::Kind::copy && is_tested_by(select, choice->from)) choices.erase(choice);
}

}  // namespace inquest
