#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "model/case.h"
#include "model/process.h"

namespace inquest {

enum class ReadStatus : std::uint8_t { ok, not_mapped, not_dumped, cut_off, not_kept };

/// "was not dumped", and so on.
std::string_view describe(ReadStatus status);

class Memory {
 public:
  virtual ~Memory() = default;
  /// Fills all of `out`, or says why not.
  virtual ReadStatus read(Address address, ByteSpan out) = 0;
};

/// A process at one moment, whichever kind of dump it came from.
struct Snapshot {
  /// The same for one crash in any wrapper.
  std::string id;
  Process process;
  std::unique_ptr<Memory> memory;
};

/// Memory that consists of these blocks, which are sorted and do not touch. The rest of a mapping is "not kept".
std::unique_ptr<Memory> memory_from_blocks(std::vector<MemoryBlock> blocks, const std::vector<Mapping>& mappings);

Snapshot snapshot_of_case(const std::string& id, Observed observed);

}  // namespace inquest
