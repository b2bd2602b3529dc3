#include "binary/symbol_table.h"

#include <algorithm>
#include <tuple>

namespace inquest {

void for_each_symbol(const ElfFile& file, const std::function<void(const Symbol&)>& visit) {
  for (const ElfFile::NamedSection& section : file.named_sections()) {
    if (section.header.sh_type != SHT_SYMTAB && section.header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* data = elf_getdata(section.handle, nullptr);
    GElf_Sym entry;
    for (int i = 1; data != nullptr && gelf_getsym(data, i, &entry) != nullptr; ++i) {
      const int type = GELF_ST_TYPE(entry.st_info);
      const bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && entry.st_size > 0);
      if ((!is_function && type != STT_OBJECT) || entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS) continue;
      const char* name = elf_strptr(file.handle(), section.header.sh_link, entry.st_name);
      if (name == nullptr || *name == '\0') continue;
      visit({{entry.st_value, saturating_add(entry.st_value, entry.st_size)},
             name,
             is_function,
             GELF_ST_BIND(entry.st_info) != STB_LOCAL});
    }
  }
}

SymbolTable::SymbolTable(std::vector<Symbol> symbols) : symbols_(std::move(symbols)) {
  std::sort(symbols_.begin(), symbols_.end(), [](const Symbol& a, const Symbol& b) { return a.start < b.start; });
}

std::vector<const Symbol*> SymbolTable::covering(Address address) const {
  // A label inside a function must not hide the function, so look a little way back.
  constexpr int max_passed = 16;
  auto next = std::upper_bound(symbols_.begin(), symbols_.end(), address,
                               [](Address a, const Symbol& symbol) { return a < symbol.start; });
  std::vector<const Symbol*> found;
  for (int passed = 0; next != symbols_.begin() && passed < max_passed;) {
    const Symbol& symbol = *--next;
    if (!found.empty() && symbol.start != found.front()->start) break;
    if (symbol.contains(address) || symbol.start == address) {
      found.push_back(&symbol);
    } else {
      ++passed;
    }
  }
  const auto rank = [](const Symbol* s) {
    return std::tuple(s->size() == 0, !s->is_global, s->name.find_first_not_of('_'), s->name.size(), s->name);
  };
  std::sort(found.begin(), found.end(), [&](const Symbol* a, const Symbol* b) { return rank(a) < rank(b); });
  return found;
}

}  // namespace inquest
