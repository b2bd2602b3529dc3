#pragma once

#include <string>
#include <vector>

#include "locate/searched_files.h"

namespace inquest {

/// How a routine's address is used, other than to call it.
struct AddressUses {
  /// The words of data that hold it.
  std::vector<Address> slots;
  /// The instructions that take it.
  std::vector<Address> instructions;
};

struct IndirectCall {
  CodeImage* image = nullptr;
  Routine routine;
  Address instruction = 0;
  bool is_tail_call = false;
  /// "vtable" or "table".
  std::string via;
  std::string evidence;
};

struct IndirectCalls {
  /// One for each calling routine, likeliest first.
  std::vector<IndirectCall> listed;
  /// An upper bound, because not all of them were decoded.
  std::size_t left_out = 0;
};

/// The calls through a pointer that could reach a routine whose address is in a vtable or another table.
IndirectCalls find_indirect_calls(CodeImage& image, const AddressUses& uses, SearchedFiles& files);

/// Whether the instruction takes a routine's address to hand it to an OpenMP runtime.
bool starts_parallel_region(CodeImage& image, Address instruction, const Routine& region);

}  // namespace inquest
