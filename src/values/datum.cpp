#include "values/datum.h"

#include <algorithm>

#include "base/bits.h"

namespace inquest {

void append_number(Datum::KnownBytes& bytes, std::optional<std::uint64_t> number) {
  for (int shift = 0; shift < 64; shift += 8)
    bytes.push_back(number ? std::optional(static_cast<std::uint8_t>(*number >> shift)) : std::nullopt);
}

bool Datum::is_lost() const {
  return address_ ? !read(0, 1) : std::ranges::none_of(bytes_, [](const auto& byte) { return byte.has_value(); });
}

std::optional<Bytes> Datum::read(std::uint64_t offset, std::size_t size) const {
  Bytes bytes(size);
  if (address_) return image_->read(*address_ + offset, bytes) == ReadStatus::ok ? std::optional(bytes) : std::nullopt;
  if (saturating_add(offset, size) > bytes_.size()) return std::nullopt;
  for (std::size_t i = 0; i < size; ++i) {
    const auto& byte = bytes_[offset + i];
    if (!byte) return std::nullopt;
    bytes[i] = *byte;
  }
  return bytes;
}

std::optional<std::uint64_t> Datum::number(std::uint64_t offset, std::size_t size) const {
  const auto bytes = size > 0 && size <= 8 ? read(offset, size) : std::nullopt;
  return bytes ? std::optional(ByteReader(*bytes, "a variable").read_word(size)) : std::nullopt;
}

std::optional<std::uint64_t> Datum::word(std::uint64_t index) const {
  const unsigned size = image_->architecture().pointer_size;
  return number(index * size, size);
}

Datum Datum::part(std::uint64_t offset, const DebugType& type) const {
  if (address_) return {*image_, type, *address_ + offset};
  const auto at = [&](std::uint64_t index) {
    return bytes_.begin() + static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(index, bytes_.size()));
  };
  return {*image_, type, KnownBytes(at(offset), at(saturating_add(offset, type.size())))};
}

Datum Datum::member(const DebugType::Member& member) const {
  if (member.bit_size == 0) return part(member.offset, *member.type);
  auto bits = number(member.offset, (std::uint64_t{member.bit_offset} + member.bit_size + 7) / 8);
  if (bits) {
    *bits = sign_extended(*bits >> member.bit_offset, member.bit_size);
    if (!member.type->is_signed()) *bits = zero_extended(*bits, member.bit_size);
  }
  KnownBytes bytes;
  append_number(bytes, bits);
  return {*image_, *member.type, std::move(bytes)};
}

}  // namespace inquest
