#include <algorithm>

#include "base/text.h"
#include "binary/search/debug_id.h"
#include "dump/minidump/parts.h"

namespace inquest {
namespace {

constexpr std::size_t max_build_id_size = 64;

void read_identity(ByteView record, System system, Module& module) {
  if (as_text(record).starts_with("LEpB")) {
    const ByteView id = record.subspan(4, std::min(record.size() - 4, max_build_id_size));
    if (std::ranges::any_of(id, [](std::uint8_t byte) { return byte != 0; })) module.build_id = hex_bytes(id);
    module.debug_id = debug_id_of_build_id(module.build_id);
  } else if (as_text(record).starts_with("RSDS") && record.size() >= 24) {
    ByteReader reader(record.subspan(4), "a module's debug record");
    const ByteView guid = reader.take(16);
    if (std::ranges::all_of(guid, [](std::uint8_t byte) { return byte == 0; })) return;
    module.debug_id = debug_id_of_guid(guid, reader.read<std::uint32_t>());
    module.debug_file = base_name(reader.read_string());
    // On Linux such a record holds just the start of the build id, as its bytes stood in the file.
    module.build_id = system == System::gnu_linux ? hex_bytes(guid)
                      : system == System::macos   ? to_lower(module.debug_id.substr(0, 32))
                                                  : to_lower(module.debug_id);
  }
}

std::string version_of(const minidump::VSFixedFileInfo& info) {
  constexpr std::uint32_t signature = 0xfeef04bd;
  const std::uint32_t high = info.FileVersionHigh;
  const std::uint32_t low = info.FileVersionLow;
  if (info.Signature != signature || (high == 0 && low == 0)) return {};
  return fmt::format("{}.{}.{}.{}", high >> 16, high & 0xffff, low >> 16, low & 0xffff);
}

/// Lookups need the modules sorted and without overlaps.
void put_in_order(Process& process) {
  std::vector<Module>& modules = process.modules;
  std::ranges::sort(modules, {}, [](const Module& module) { return std::tie(module.start, module.end, module.path); });
  for (std::size_t i = 0; i + 1 < modules.size(); ++i) modules[i].end = std::min(modules[i].end, modules[i + 1].start);
  std::erase_if(modules, [](const Module& module) { return module.size() == 0; });
}

}  // namespace

void read_modules(MinidumpStreams& streams, Process& process) {
  std::vector<Module>& modules = process.modules;
  const auto add = [&](const minidump::Module& entry) {
    Module module{{entry.BaseOfImage, saturating_add(entry.BaseOfImage, entry.SizeOfImage)},
                  streams.read_string(entry.ModuleNameRVA)};
    module.is_program = modules.empty();
    read_identity(streams.read(entry.CvRecord), process.system, module);
    module.package_version = version_of(entry.VersionInfo);
    if (process.system == System::windows) module.code_id = code_id_of_image(entry.TimeDateStamp, entry.SizeOfImage);
    if (module.build_id.empty()) module.build_id = to_lower(module.code_id);
    modules.push_back(std::move(module));
  };
  try {
    streams.for_each<minidump::Module>(minidump::StreamType::ModuleList, "the list of modules", add);
  } catch (const Error&) {
    put_in_order(process);
    throw;
  }
  put_in_order(process);
}

}  // namespace inquest
