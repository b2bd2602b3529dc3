#include "binary/binary.h"

#include "arch/architecture.h"

namespace inquest {

const std::vector<Address>& Binary::direct_calls_to(Address function, const Architecture& architecture) {
  return calls_.get(function, [&] {
    std::vector<Address> calls;
    for (const Section& section : sections()) {
      if (!section.executable) continue;
      for (const std::size_t offset : architecture.find_direct_calls(section.bytes, function - section.start))
        calls.push_back(section.start + offset);
    }
    return calls;
  });
}

}  // namespace inquest
