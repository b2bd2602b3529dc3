#include "base/spill_buffer.h"

namespace inquest {

void SpillBuffer::spill() {
  with_context("a temporary file", [&] {
    if (file_.descriptor() < 0) file_ = File::temporary();
    file_.write(as_bytes(pending_));
  });
  pending_.clear();
}

void SpillBuffer::append(std::string_view piece) {
  constexpr std::size_t max_in_memory = 16 << 20;
  if (pending_.append(piece).size() > max_in_memory) spill();
}

void SpillBuffer::finish() {
  if (file_.descriptor() < 0) return;
  spill();
  mapped_ = std::make_unique<MappedFile>(file_);
}

}  // namespace inquest
