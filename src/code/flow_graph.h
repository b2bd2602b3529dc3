#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "code/function_code.h"

namespace inquest {

/// The instructions of one frame's code, and which can run just before which.
class FlowGraph {
 public:
  FlowGraph(ProcessImage& image, FrameCode code);

  std::size_t size() const { return instructions_.size(); }
  const Instruction& operator[](std::size_t index) const { return *instructions_[index]; }
  std::optional<std::size_t> index_of(Address address) const;
  bool is_entry(std::size_t index) const { return instructions_[index]->address == code_.entry; }
  const FrameCode& code() const { return code_; }

  /// Empty for the entry, for padding, and for a landing pad.
  const std::vector<std::size_t>& predecessors(std::size_t index) const { return predecessors_[index]; }

 private:
  void add_table_jumps(ProcessImage& image, const std::vector<std::size_t>& jumps);

  FrameCode code_;
  /// Sorted by address.
  std::vector<const Instruction*> instructions_;
  std::vector<std::vector<std::size_t>> predecessors_;
};

}  // namespace inquest
