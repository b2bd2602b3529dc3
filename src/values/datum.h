#pragma once

#include "binary/dwarf/debug_type.h"
#include "dump/process_image.h"

namespace inquest {

/// One object of the program: in memory, or put together from registers and constants, with some bytes lost.
class Datum {
 public:
  using KnownBytes = std::vector<std::optional<std::uint8_t>>;

  Datum(ProcessImage& image, const DebugType& type, Address address)
      : image_(&image), type_(&type), address_(address) {}
  Datum(ProcessImage& image, const DebugType& type, KnownBytes bytes)
      : image_(&image), type_(&type), bytes_(std::move(bytes)) {}

  const DebugType& type() const { return *type_; }
  std::optional<Address> address() const { return address_; }
  bool is_lost() const;
  /// Nothing if any of the bytes is lost.
  std::optional<Bytes> read(std::uint64_t offset, std::size_t size) const;
  /// An unsigned number of 8 bytes at most.
  std::optional<std::uint64_t> number(std::uint64_t offset, std::size_t size) const;
  /// The pointer-sized word with this index.
  std::optional<std::uint64_t> word(std::uint64_t index) const;
  Datum part(std::uint64_t offset, const DebugType& type) const;
  Datum member(const DebugType::Member& member) const;

 private:
  ProcessImage* image_;
  const DebugType* type_;
  std::optional<Address> address_;
  KnownBytes bytes_;
};

void append_number(Datum::KnownBytes& bytes, std::optional<std::uint64_t> number);

}  // namespace inquest
