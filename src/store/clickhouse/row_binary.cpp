#include "store/clickhouse/row_binary.h"

namespace inquest::clickhouse {

void Answer::spill() {
  naming_file("a temporary file for ClickHouse's answer", [&] {
    if (long_.descriptor() < 0) long_ = File::temporary();
    long_.write(as_bytes(short_));
  });
  short_.clear();
}

void Answer::append(std::string_view piece) {
  constexpr std::size_t most_in_memory = 16 << 20;
  if (short_.append(piece).size() > most_in_memory) spill();
}

void Answer::finish() {
  if (long_.descriptor() < 0) return;
  spill();
  mapped_ = std::make_unique<MappedFile>(long_);
}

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
