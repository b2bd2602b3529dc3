#include "binary/dwarf/split_units.h"

#include <dwarf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "base/text.h"

namespace inquest {

/// libdw opens a .dwo file itself, by name, and cannot decompress zstd. So the file is decompressed into memory, and
/// the skeleton is changed to name that copy. The result must stay open until libdw has read it.
File SplitUnits::redirect_to_inflated_copy(Dwarf_Attribute& name, const std::string& path) {
  const auto file = skeletons_ != nullptr ? ElfFile::open(path) : nullptr;
  if (!file || !InflatedDwarf::is_needed_for(*file)) return {};
  const ByteSpan strings = skeletons_->section(".debug_str");
  const auto old_offset = static_cast<std::uint32_t>(dwarf_formstring(&name) - as_text(strings).data());
  // gcc refers to the name directly, and clang through a table.
  const ByteSpan table = name.form == DW_FORM_strp ? ByteSpan(name.valp, 4) : skeletons_->section(".debug_str_offsets");
  InflatedDwarf inflated(*file, *cache_, "");
  inflated.load_location_lists();
  File copy(memfd_create("dwo", MFD_CLOEXEC));
  const ByteView bytes = inflated.bytes();
  if (strings.size() < InflatedDwarf::spare_string_size || write(copy.descriptor(), bytes.data(), bytes.size()) <= 0)
    return {};
  const auto new_offset = static_cast<std::uint32_t>(strings.size() - InflatedDwarf::spare_string_size);
  const std::string copy_path = fmt::format("/proc/self/fd/{}", copy.descriptor());
  std::memcpy(&strings[new_offset], copy_path.c_str(), copy_path.size() + 1);
  // The table has a header of two words.
  for (std::size_t at = name.form == DW_FORM_strp ? 0 : 8; at + 4 <= table.size(); at += 4) {
    if (std::memcmp(&table[at], &old_offset, 4) == 0) std::memcpy(&table[at], &new_offset, 4);
  }
  return copy;
}

Dwarf_Die SplitUnits::full_unit(Dwarf_Die unit) {
  std::uint8_t type = 0;
  if (dwarf_cu_info(unit.cu, nullptr, &type, nullptr, nullptr, nullptr, nullptr, nullptr) != 0 ||
      type != DW_UT_skeleton)
    return unit;
  const auto [entry, is_new] = full_units_.try_emplace(unit.addr, unit);
  Dwarf_Attribute name;
  if (!is_new ||
      (dwarf_attr(&unit, DW_AT_dwo_name, &name) == nullptr && dwarf_attr(&unit, DW_AT_GNU_dwo_name, &name) == nullptr))
    return entry->second;
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  const char* own = dwarf_formstring(&name);
  if (own == nullptr) return unit;
  const std::string path = *own == '/' || folder == nullptr ? own : fmt::format("{}/{}", folder, own);
  const File copy = redirect_to_inflated_copy(name, path);
  Dwarf_Die split{};
  if (dwarf_cu_info(unit.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr) == 0 &&
      split.addr != nullptr) {
    entry->second = split;
  } else {
    problems_.insert(fmt::format("{} is missing or is from another build, so inlined calls are not shown", path));
  }
  return entry->second;
}

}  // namespace inquest
