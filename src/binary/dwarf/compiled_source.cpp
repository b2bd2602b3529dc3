#include "binary/dwarf/compiled_source.h"

#include <algorithm>

#include <set>
#include "base/text.h"

namespace inquest {
namespace {

std::uint64_t read_uleb(ByteReader& reader) {
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = reader.read<std::uint8_t>();
    value |= std::uint64_t{byte & 0x7fU} << (shift & 63);
    if (byte < 0x80) return value;
  }
}

/// Reads a table of directories or of files (DWARF 5, section 6.2.4), and gives each entry's MD5; libdw does not.
std::vector<std::string> read_checksums(ByteReader& reader) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> format(reader.read<std::uint8_t>());
  for (auto& [content, form] : format) {
    content = read_uleb(reader);
    form = read_uleb(reader);
  }
  std::vector<std::string> checksums;
  for (std::uint64_t left = format.empty() ? 0 : read_uleb(reader); left > 0; --left) {
    checksums.emplace_back();
    for (const auto& [content, form] : format) {
      if (form == DW_FORM_udata) {
        read_uleb(reader);
      } else if (form == DW_FORM_string && reader.remaining() > 0) {
        reader.read_string();
      } else if (form == DW_FORM_data16 && content == DW_LNCT_MD5) {
        checksums.back() = hex_bytes(reader.take(16));
      } else if (form == DW_FORM_line_strp || form == DW_FORM_strp) {
        reader.take(4);
      } else {
        fail("an unknown form");
      }
    }
  }
  return checksums;
}

/// The MD5 of each of a unit's files, by number. Empty before DWARF 5, and for 64-bit DWARF.
std::vector<std::string> checksums_of(Dwarf_Die unit, ByteView line_tables) {
  constexpr std::uint64_t up_to_opcode_base = 11;
  try {
    ByteReader reader(line_tables, "the line table");
    reader.seek(number_attribute(unit, DW_AT_stmt_list).value_or(UINT64_MAX));
    if (reader.read<std::uint32_t>() == UINT32_MAX || reader.read<std::uint16_t>() != 5) return {};
    reader.take(up_to_opcode_base);
    reader.take(reader.read<std::uint8_t>() - 1U);
    read_checksums(reader);
    return read_checksums(reader);
  } catch (const Error&) {
    return {};
  }
}

/// Adds the place at which an entry is declared, if that is in the file.
void add_declaration(Dwarf_Die die, const std::set<std::string_view>& file, CompiledSource& source) {
  // dwarf_decl_file refuses number 0, which DWARF 5 gives the unit's own file.
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr_integrate(&die, DW_AT_decl_file, &attribute), &number) != 0 ||
      dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
    return;
  const char* own_file = dwarf_filesrc(files, number, nullptr, nullptr);
  const std::string name = name_of(die);
  const std::string word(name.begin(), std::ranges::find_if_not(name, is_word_char));
  const auto line = number_attribute(die, DW_AT_decl_line);
  if (own_file != nullptr && file.contains(own_file) && line && !word.empty() && !has_flag(die, DW_AT_artificial))
    source.declarations.push_back({word, *line});
}

}  // namespace

std::string path_of_source(const DwarfIndex& index, Address address, const std::string& file) {
  auto unit = index.unit_at(address);
  Dwarf_Attribute attribute;
  const char* folder = unit ? dwarf_formstring(dwarf_attr(&*unit, DW_AT_comp_dir, &attribute)) : nullptr;
  return file.starts_with('/') || folder == nullptr ? file : fmt::format("{}/{}", folder, file);
}

CompiledSource read_compiled_source(DwarfIndex& index, ByteView line_tables, Address address, const std::string& file) {
  CompiledSource source;
  auto unit = index.unit_at(address);
  Dwarf_Files* files = nullptr;
  std::size_t count = 0;
  if (!unit || dwarf_getsrcfiles(&*unit, &files, &count) != 0) return source;
  const std::string whole_path = path_of_source(index, address, file);
  const std::vector<std::string> checksums = checksums_of(*unit, line_tables);
  std::set<std::string_view> spellings;
  for (std::size_t number = 0; number < count; ++number) {
    const char* path = dwarf_filesrc(files, number, nullptr, nullptr);
    if (path == nullptr || (path != file && path != whole_path)) continue;
    spellings.insert(path);
    if (number < checksums.size()) source.md5 = checksums[number];
  }
  for (const Dwarf_Die& scope : index.scopes_at(address)) {
    add_declaration(scope, spellings, source);
    for_each_child(scope, [&](const Dwarf_Die& die) {
      if (tag_of(die) == DW_TAG_variable || tag_of(die) == DW_TAG_formal_parameter)
        add_declaration(die, spellings, source);
    });
  }
  return source;
}

}  // namespace inquest
