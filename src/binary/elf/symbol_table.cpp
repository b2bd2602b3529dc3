#include "binary/elf/symbol_table.h"

#include <algorithm>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <tuple>

#include "base/text.h"
#include "binary/dwarf/call_frame_info.h"

namespace inquest {
namespace {

bool is_symbol_table(const ElfFile::NamedSection& section) {
  return section.header.sh_type == SHT_SYMTAB || section.header.sh_type == SHT_DYNSYM;
}

/// The entries are read in place, because libelf's accessors take a lock for each one, which would dominate the time.
template <typename Entry>
void add_symbols(const ElfFile& file, const ElfFile::NamedSection& table, std::vector<Symbol>& symbols) {
  const Elf_Data* data = elf_getdata(table.handle, nullptr);
  const auto& sections = file.named_sections();
  if (data == nullptr || data->d_buf == nullptr || data->d_type != ELF_T_SYM) return;
  // Section 0 is not listed.
  if (table.header.sh_link == 0 || table.header.sh_link > sections.size()) return;
  std::string_view names = as_text(file.content(&sections[table.header.sh_link - 1]));
  names = names.substr(0, names.rfind('\0') + 1);

  ByteReader entries({static_cast<const std::uint8_t*>(data->d_buf), data->d_size}, "the symbol table");
  while (entries.remaining() >= sizeof(Entry)) {
    const auto entry = entries.read<Entry>();
    const int type = GELF_ST_TYPE(entry.st_info);
    const bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && entry.st_size > 0);
    if ((!is_function && type != STT_OBJECT) || entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS) continue;
    if (entry.st_name == 0 || entry.st_name >= names.size()) continue;
    symbols.push_back({{entry.st_value, saturating_add(entry.st_value, entry.st_size)},
                       &names[entry.st_name],
                       is_function,
                       GELF_ST_BIND(entry.st_info) != STB_LOCAL,
                       table.header.sh_type == SHT_DYNSYM});
  }
}

/// At most one SHT_SYMTAB and one SHT_DYNSYM (System V gABI, "Sections"). A damaged file could list one table many
/// times.
std::vector<const ElfFile::NamedSection*> symbol_tables(const ElfFile* file) {
  std::vector<const ElfFile::NamedSection*> tables;
  if (file == nullptr) return tables;
  for (const ElfFile::NamedSection& section : file->named_sections()) {
    const auto same_kind = [&](const auto* table) { return table->header.sh_type == section.header.sh_type; };
    if (is_symbol_table(section) && std::ranges::none_of(tables, same_kind)) tables.push_back(&section);
  }
  return tables;
}

}  // namespace

SymbolTable::SymbolTable(const ElfFile& binary, const ElfFile* debug_file) : binary_(binary) {
  std::size_t size = 0;
  for (const ElfFile* file : {&binary, debug_file}) {
    for (const auto* table : symbol_tables(file)) size += file->content(table).size();
  }
  symbols_.reserve(size / sizeof(Elf64_Sym));
  for (const ElfFile* file : {&binary, debug_file}) {
    for (const auto* table : symbol_tables(file)) {
      const bool is_wide = file->header().e_ident[EI_CLASS] == ELFCLASS64;
      (is_wide ? add_symbols<Elf64_Sym> : add_symbols<Elf32_Sym>)(*file, *table, symbols_);
    }
  }
}

const std::vector<Symbol>& SymbolTable::sorted() {
  if (!std::exchange(is_sorted_, true)) {
    boost::sort::spreadsort::integer_sort(
        symbols_.begin(), symbols_.end(), [](const Symbol& symbol, unsigned bits) { return symbol.start >> bits; },
        [](const Symbol& a, const Symbol& b) { return a.start < b.start; });
  }
  return symbols_;
}

std::span<const Symbol> SymbolTable::starting_at(Address address) {
  const auto found = std::ranges::equal_range(sorted(), address, {}, &Symbol::start);
  return {found.begin(), found.end()};
}

/// A symbol without a size covers only its own address.
std::vector<const Symbol*> SymbolTable::covering(Address address, bool functions) {
  // A label inside a function must not hide the function, so a few earlier symbols are checked too.
  constexpr int max_skipped = 16;
  auto next = std::ranges::upper_bound(sorted(), address, {}, &Symbol::start);
  std::vector<const Symbol*> found;
  for (int passed = 0; next != symbols_.begin() && passed < max_skipped;) {
    const Symbol& symbol = *--next;
    if (!found.empty() && symbol.start != found.front()->start) break;
    if (symbol.is_function == functions && (symbol.contains(address) || symbol.start == address) &&
        *symbol.name != '\0') {
      found.push_back(&symbol);
    } else if (found.empty()) {
      ++passed;
    }
  }
  std::ranges::sort(found, {}, [](const Symbol* symbol) {
    const std::string_view name = symbol->name;
    return std::tuple(symbol->size() == 0, !symbol->is_global, name.find_first_not_of('_'), name.size(), name);
  });
  return found;
}

std::vector<const Symbol*> SymbolTable::functions_at(Address address) {
  std::vector<const Symbol*> symbols = covering(address, true);
  if (!symbols.empty()) return symbols;
  // Assembly often leaves a symbol without a size.
  if (const auto extent = function_extent_from_eh_frame(binary_, address)) symbols = covering(extent->start, true);
  std::erase_if(symbols, [](const Symbol* symbol) { return symbol->size() > 0; });
  return symbols;
}

std::vector<const Symbol*> SymbolTable::variables_at(Address address) {
  return covering(address, false);
}

std::optional<Address> SymbolTable::constructor_of(std::string_view class_name) const {
  if (contains(class_name, "<") || class_name.starts_with("std::")) return std::nullopt;
  // Itanium C++ ABI, section 5.1.4.3: _ZN2ns5OrderC2Ev is ns::Order::Order().
  std::string prefix = "_ZN";
  for (const std::string_view part : split(class_name, ':')) {
    if (!part.empty()) prefix += fmt::format("{}{}", part.size(), part);
  }
  std::optional<Address> first;
  for (const Symbol& symbol : symbols_) {
    if (std::strncmp(symbol.name, prefix.c_str(), prefix.size()) == 0 &&
        (symbol.name[prefix.size()] == 'C' || symbol.name[prefix.size()] == 'D'))
      first = std::min(first.value_or(symbol.start), symbol.start);
  }
  return first;
}

std::optional<Address> SymbolTable::address_of(const std::string& name) const {
  std::optional<std::pair<bool, Address>> best;
  for (const Symbol& symbol : symbols_) {
    if (std::strcmp(symbol.name, name.c_str()) == 0)
      best = std::max(best, std::optional(std::pair(symbol.is_global, symbol.start)));
  }
  return best ? std::optional(best->second) : std::nullopt;
}

}  // namespace inquest
