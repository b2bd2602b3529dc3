#include "model/case.h"

#include "base/hash.h"

namespace inquest {

std::string cluster_id(std::string_view mechanism, std::string_view site) {
  return hash_in_hex(fmt::format("{}\n{}", mechanism, site), 12);
}

std::uint64_t stack_fingerprint(const std::vector<Frame>& frames) {
  std::string text;
  for (const Frame& frame : frames) {
    // An address outside any module differs from run to run, so it is left out.
    text += fmt::format("{}\n{}+{}\n", frame.function, frame.module, frame.module_offset);
  }
  return hash64(text);
}

}  // namespace inquest
