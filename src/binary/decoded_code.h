#pragma once

#include <map>

#include "arch/instruction.h"

namespace inquest {

/// Decodes from the start of `code`, which is at `address`, for as long as the bytes are instructions.
std::vector<Instruction> decode_all(const Architecture& architecture, ByteView code, Address address);

/// The functions of one binary that were decoded lately. The dumps of a build share them, wherever each loaded it.
class DecodedCode {
 public:
  /// `code` is what the binary has at `address`, and `bias` is a process's load bias.
  std::vector<Instruction> get(const Architecture& architecture, ByteView code, Address address, Address bias);

 private:
  std::map<Range, std::vector<Instruction>> functions_;
  std::size_t size_ = 0;
};

}  // namespace inquest
