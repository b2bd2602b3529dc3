#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "model/case.h"
#include "model/process.h"
#include "model/read_status.h"

namespace inquest {

class Memory {
 public:
  virtual ~Memory() = default;
  /// Fills all of `out`, or says why not.
  virtual ReadStatus read(Address address, ByteSpan out) = 0;
  /// The parts of `range` that are worth searching. Only memory that is kept in small blocks returns less than all.
  virtual std::vector<Range> held_parts(Range range) const { return {range}; }
  /// Every range whose bytes the dump has; none for a live process.
  virtual std::vector<Range> contents() const { return {}; }
};

/// A process at one moment, whichever kind of dump it came from.
struct Snapshot {
  /// One crash has the same id however its dump is compressed or wrapped.
  std::string id;
  Process process;
  std::unique_ptr<Memory> memory;
  /// The dump is shorter than its own tables say.
  bool is_truncated = false;
};

/// Memory that consists of these blocks, which are sorted and not adjacent. The rest of a mapping is "not kept".
std::unique_ptr<Memory> memory_from_blocks(std::vector<MemoryBlock> blocks, const std::vector<Mapping>& mappings);

Snapshot snapshot_of_case(const std::string& id, Observed observed);

}  // namespace inquest
