#include "dump/process_image.h"

#include <algorithm>

#include "base/text.h"

namespace inquest {

ProcessImage::ProcessImage(const Snapshot& snapshot, BinaryCache& binaries)
    : ProcessView(snapshot.process),
      snapshot_(snapshot),
      binaries_(binaries),
      found_(snapshot.process.modules.size()),
      truncated_mapping_(process().truncated_at != 0 ? mapping_at(process().truncated_at) : nullptr) {}

ReadStatus ProcessImage::read_unrecorded(Address address, ByteSpan out, bool& from_snapshot) {
  ReadStatus status = snapshot_.memory->read(address, out);
  from_snapshot = status == ReadStatus::ok;
  if (!from_snapshot && truncated_mapping_ != nullptr && truncated_mapping_->contains(address) &&
      saturating_add(address, out.size()) > process().truncated_at) {
    // A stored case's memory knows only that it does not have these bytes.
    status = ReadStatus::truncated;
    ++reads_past_truncation_;
  }
  if (from_snapshot || (status == ReadStatus::not_mapped && mapping_at(address) == nullptr)) return status;
  const Loaded loaded = binary_at(address);
  const Section* section =
      loaded.binary != nullptr ? find_range(loaded.binary->sections(), address - loaded.bias) : nullptr;
  if (section == nullptr || section->writable) return status;
  const std::uint64_t offset = address - loaded.bias - section->start;
  if (offset + out.size() > section->bytes.size()) return status;
  std::copy_n(section->bytes.data() + offset, out.size(), out.data());
  return ReadStatus::ok;
}

ReadStatus ProcessImage::read(Address address, ByteSpan out) {
  bool from_snapshot = false;
  const ReadStatus status = read_unrecorded(address, out, from_snapshot);
  if (!from_snapshot) return status;
  if (!ranges_read_.empty() && ranges_read_.back().end == address) {
    ranges_read_.back().end += out.size();
  } else {
    ranges_read_.push_back({address, address + out.size()});
  }
  return status;
}

std::optional<std::uint64_t> ProcessImage::peek_word(Address address) {
  std::uint64_t result = 0;
  bool from_snapshot = false;
  const ReadStatus status =
      read_unrecorded(address, writable_bytes(result).first(architecture().pointer_size), from_snapshot);
  return status == ReadStatus::ok ? std::optional(result) : std::nullopt;
}

Bytes ProcessImage::peek_up_to(Address address, std::size_t limit) const {
  constexpr Address page_size = 4096;
  const std::vector<Range> parts = held_parts({address, saturating_add(address, limit)});
  if (parts.empty() || parts.front().start != address) return {};
  Bytes bytes(parts.front().size());
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    const std::size_t piece = std::min<std::size_t>(bytes.size() - filled, page_size - (address + filled) % page_size);
    if (peek_dump(address + filled, ByteSpan(bytes).subspan(filled, piece)) != ReadStatus::ok) break;
    filled += piece;
  }
  bytes.resize(filled);
  return bytes;
}

void ProcessImage::keep(Range range) {
  const std::size_t held = peek_up_to(range.start, range.size()).size();
  if (held > 0) ranges_read_.push_back({range.start, range.start + held});
}

/// Without a build id to compare, a file is still rejected if its code does not line up with the executable mappings.
bool ProcessImage::fits_mappings(const Module& module, const Binary& binary) const {
  const Address bias = module.start - binary.link_base();
  return std::ranges::all_of(binary.sections(), [&](const Section& section) {
    return !section.executable || (is_code(section.start + bias) && is_code(section.end - 1 + bias));
  });
}

const BinaryCache::Found& ProcessImage::found(const Module& module) {
  std::optional<BinaryCache::Found>& entry = found_[&module - process().modules.data()];
  if (entry) return *entry;
  if (!module.in_memory) {
    BinaryCache::Found& file = entry.emplace(binaries_.find(module, architecture()));
    if (file.binary && module.build_id.empty() && !fits_mappings(module, *file.binary))
      file = {.refused = "the file found for " + module.path};
    return file;
  }
  constexpr std::uint64_t max_image_size = 1 << 20;
  BinaryCache::Found& image_found = entry.emplace();
  Bytes image(std::min(module.size(), max_image_size));
  if (read(module.start, image) == ReadStatus::ok)
    image_found.binary = binaries_.from_image(std::move(image), architecture());
  return image_found;
}

ProcessImage::Loaded ProcessImage::binary_of(const Module& module) {
  Binary* binary = found(module).binary.get();
  return {binary, binary != nullptr ? module.start - binary->link_base() : 0};
}

ProcessImage::Loaded ProcessImage::binary_at(Address address) {
  const Module* module = module_at(address);
  return module != nullptr ? binary_of(*module) : Loaded();
}

std::optional<Address> ProcessImage::symbol_in(const Module& module, const std::string& name) {
  const Loaded loaded = binary_of(module);
  const auto address = loaded.binary != nullptr ? loaded.binary->find_symbol(name) : std::nullopt;
  return address ? std::optional(*address + loaded.bias) : std::nullopt;
}

std::string ProcessImage::module_name(const Module& module) {
  const Binary* binary = module.in_memory ? nullptr : binary_of(module).binary;
  const std::string soname = binary != nullptr ? binary->soname() : "";
  return soname.empty() ? std::string(base_name(module.path)) : soname;
}

const std::string& ProcessImage::refused_file(const Module& module) {
  return found(module).refused;
}

std::vector<Instruction> ProcessImage::decode(Range range) {
  constexpr std::uint64_t max_size = 256 << 10, page_size = 4096;
  range.end = range.start + std::min(range.size(), max_size);
  const Loaded loaded = binary_at(range.start);
  const Address start = range.start - loaded.bias;
  const Section* section = loaded.binary != nullptr ? find_range(loaded.binary->sections(), start) : nullptr;
  ByteView in_file;
  if (section != nullptr && !section->writable && start - section->start + range.size() <= section->bytes.size())
    in_file = section->bytes.subspan(start - section->start, range.size());
  // A dump that holds the code decides what it is.
  Bytes code;
  bool is_as_in_file = !in_file.empty();
  for (Address at = range.start; at < range.end; at = range.start + code.size()) {
    Bytes piece(std::min(range.end - at, page_size - at % page_size));
    const ByteView original = in_file.empty() ? in_file : in_file.subspan(code.size(), piece.size());
    const bool is_dumped = peek_dump(at, piece) == ReadStatus::ok;
    if (!is_dumped && original.empty()) break;
    if (!is_dumped) {
      std::ranges::copy(original, piece.begin());
    } else if (!std::ranges::equal(piece, original)) {
      is_as_in_file = false;
      keep({at, at + piece.size()});
    }
    code.insert(code.end(), piece.begin(), piece.end());
  }
  return is_as_in_file ? loaded.binary->decoded.get(architecture(), in_file, start, loaded.bias)
                       : decode_all(architecture(), code, range.start);
}

std::shared_ptr<const std::vector<Instruction>> ProcessImage::instructions_in(Range range) {
  constexpr std::size_t max_remembered = 16;
  if (const auto known = decoded_.find(range); known != decoded_.end()) return known->second;
  if (decoded_.size() == max_remembered) decoded_.clear();
  return decoded_[range] = std::make_shared<const std::vector<Instruction>>(decode(range));
}

const UnwindRule* ProcessImage::unwind_rule(Address address) {
  const Loaded loaded = binary_at(address);
  return loaded.binary != nullptr ? loaded.binary->unwind_rule(address - loaded.bias) : nullptr;
}

std::optional<Range> ProcessImage::function_at(Address address) {
  const Loaded loaded = binary_at(address);
  const auto range = loaded.binary != nullptr ? loaded.binary->function_at(address - loaded.bias) : std::nullopt;
  if (!range) return std::nullopt;
  return Range{range->start + loaded.bias, range->end + loaded.bias};
}

}  // namespace inquest
