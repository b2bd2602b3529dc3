#include "code/flow_graph.h"

#include <algorithm>
#include <set>

namespace inquest {

FlowGraph::FlowGraph(ProcessImage& image, FrameCode code) : code_(std::move(code)) {
  for (const FunctionCode& part : code_.parts) {
    for (const Instruction& instruction : part.instructions) instructions_.push_back(&instruction);
  }
  std::ranges::sort(instructions_, {}, &Instruction::address);
  predecessors_.resize(size());
  std::vector<std::size_t> indirect_jumps;
  for (std::size_t index = 0; index < size(); ++index) {
    const Instruction& instruction = *instructions_[index];
    const bool is_call = instruction.operation == Operation::call;
    const auto target = is_call ? std::nullopt : instruction.direct_target();
    if (const auto reached = target ? index_of(*target) : std::nullopt) predecessors_[*reached].push_back(index);
    if (instruction.operation == Operation::jump && !target) indirect_jumps.push_back(index);
  }
  for (std::size_t index = 0; index + 1 < size(); ++index) {
    const Instruction& instruction = *instructions_[index];
    const bool goes_on = !instruction.transfers_control() || instruction.operation == Operation::call ||
                         instruction.operation == Operation::branch;
    const bool is_padding = instruction.operation == Operation::nop && predecessors_[index].empty() &&
                            !is_entry(index) && !instruction.mnemonic.starts_with("endbr") &&
                            instruction.mnemonic != "bti";
    if (goes_on && !is_padding && instruction.end() == instructions_[index + 1]->address && !is_entry(index + 1))
      predecessors_[index + 1].push_back(index);
  }
  if (!indirect_jumps.empty()) add_table_jumps(image, indirect_jumps);
}

std::optional<std::size_t> FlowGraph::index_of(Address address) const {
  const auto found = std::ranges::lower_bound(instructions_, address, {}, &Instruction::address);
  if (found == instructions_.end() || (*found)->address != address) return std::nullopt;
  return found - instructions_.begin();
}

/// An indirect jump may lead to any instruction that a table lists, or that nothing else leads to.
void FlowGraph::add_table_jumps(ProcessImage& image, const std::vector<std::size_t>& jumps) {
  constexpr std::uint64_t max_entries = 4096;
  std::set<Address> tables;
  std::set<std::size_t> targets;
  for (std::size_t index = 0; index < size(); ++index) {
    const Instruction& instruction = *instructions_[index];
    if (predecessors_[index].empty() && !is_entry(index) && instruction.operation != Operation::nop)
      targets.insert(index);
    for (const Operand& operand : instruction.operands) {
      const bool is_constant = operand.kind != Operand::Kind::reg && operand.base == no_register;
      if (is_constant && image.module_at(operand.value) != nullptr && !image.is_code(operand.value) &&
          !image.is_writable(operand.value))
        tables.insert(operand.value);
    }
  }
  const auto add = [&](std::optional<Address> target) {
    const auto index = target ? index_of(*target) : std::nullopt;
    if (index && !is_entry(*index)) targets.insert(*index);
    return index.has_value();
  };
  const std::uint64_t word = image.architecture().pointer_size;
  for (const Address table : tables) {
    // Entries are addresses, or 32-bit offsets from the table.
    for (std::uint64_t i = 0; i < max_entries && add(image.word(table + i * word)); ++i) {
    }
    for (std::uint64_t i = 0; i < max_entries && add(table + image.value<std::int32_t>(table + 4 * i).value_or(0));
         ++i) {
    }
  }
  for (const std::size_t target : targets)
    predecessors_[target].insert(predecessors_[target].end(), jumps.begin(), jumps.end());
}

}  // namespace inquest
