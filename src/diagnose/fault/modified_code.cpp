#include "diagnose/fault/modified_code.h"

#include <algorithm>

#include "base/text.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

std::optional<std::string> first_difference(ProcessImage& image, const Section& section, Address bias) {
  constexpr std::size_t chunk_size = 4096;
  Bytes buffer(chunk_size);
  for (std::size_t offset = 0; offset < section.bytes.size(); offset += chunk_size) {
    const ByteView on_disk = section.bytes.subspan(offset, std::min(chunk_size, section.bytes.size() - offset));
    const ByteSpan dumped = ByteSpan(buffer).first(on_disk.size());
    const Address address = section.start + bias + offset;
    const ReadStatus status = image.peek_dump(address, dumped);
    // A stored case keeps only the chunk that differs.
    if (status == ReadStatus::not_kept) continue;
    if (status != ReadStatus::ok) break;
    const auto at =
        static_cast<std::size_t>(std::mismatch(dumped.begin(), dumped.end(), on_disk.begin()).first - dumped.begin());
    if (at == dumped.size()) continue;
    image.read(address, dumped);
    const std::size_t shown = std::min<std::size_t>(6, dumped.size() - at);
    return fmt::format("first at {} in {}: the dump has {}, the file {}", hex(address + at),
                       code_label(image, address + at), hex_bytes(dumped.subspan(at, shown), " "),
                       hex_bytes(on_disk.subspan(at, shown), " "));
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> find_modified_code(ProcessImage& image) {
  std::vector<std::string> findings;
  // Windows patches addresses into code as it loads it.
  if (image.process().system == System::windows) return findings;
  for (const Module& module : image.process().modules) {
    const ProcessImage::Loaded loaded = module.in_memory ? ProcessImage::Loaded() : image.binary_of(module);
    if (loaded.binary == nullptr) continue;
    for (const Section& section : loaded.binary->sections()) {
      const auto difference = section.executable ? first_difference(image, section, loaded.bias) : std::nullopt;
      if (!difference) continue;
      findings.push_back(
          fmt::format("the code of {} in the dump differs from its file, {}", image.module_name(module), *difference));
      break;
    }
  }
  return findings;
}

}  // namespace inquest
