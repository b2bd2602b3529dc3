#include "store/clickhouse/row_binary.h"

namespace inquest::clickhouse {

std::uint64_t Answer::take_size(ByteReader& in) {
  std::uint64_t size = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = in.read<std::uint8_t>();
    size |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return size;
}

void Answer::take(ByteReader& in, std::vector<std::string>& texts) {
  texts.clear();
  for (std::uint64_t left = take_size(in); left > 0; --left) take(in, texts.emplace_back());
}

}  // namespace inquest::clickhouse
