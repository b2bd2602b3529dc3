#include <algorithm>

#include "base/text.h"
#include "binary/demangle.h"
#include "binary/dwarf/call_frame_info.h"
#include "binary/elf/elf_binary.h"
#include "binary/elf/elf_headers.h"
#include "binary/elf/symbol_table.h"
#include "binary/search/file_search.h"
#include "locate/cpu/instruction_set.h"
#include "locate/images/formats.h"
#include "locate/images/linked_image.h"
#include "locate/routine_names.h"
#include "signature/function_name.h"

namespace inquest {
namespace {

std::unique_ptr<ElfFile> open_file(const std::string& path) {
  auto file = ElfFile::open(path);
  if (!file) fail("its ELF headers are damaged");
  return file;
}

/// Empty if the table has no such symbol.
std::string_view symbol_name(const ElfFile& file, Elf_Scn* table, std::size_t index) {
  GElf_Shdr header;
  GElf_Sym symbol;
  if (gelf_getshdr(table, &header) == nullptr) return {};
  if (gelf_getsym(elf_getdata(table, nullptr), static_cast<int>(index), &symbol) == nullptr) return {};
  const char* name = elf_strptr(file.handle(), header.sh_link, symbol.st_name);
  return name != nullptr ? name : "";
}

/// Visits each relocation with its symbol's name. A relocation without an addend has 0.
template <typename Visit>
void for_each_relocation(const ElfFile& file, const Visit& visit) {
  std::uint64_t names_size = 0;
  for (const ElfFile::NamedSection& section : file.named_sections()) {
    const bool has_addends = section.header.sh_type == SHT_RELA;
    if ((!has_addends && section.header.sh_type != SHT_REL) || (section.header.sh_flags & SHF_ALLOC) == 0) continue;
    Elf_Data* data = elf_getdata(section.handle, nullptr);
    Elf_Scn* symbols = elf_getscn(file.handle(), section.header.sh_link);
    GElf_Rela entry{};
    GElf_Rel plain{};
    for (int i = 0; has_addends ? gelf_getrela(data, i, &entry) != nullptr : gelf_getrel(data, i, &plain) != nullptr;
         ++i) {
      if (!has_addends) entry = {plain.r_offset, plain.r_info, 0};
      const std::size_t index = GELF_R_SYM(entry.r_info);
      const std::string_view name = index != 0 ? symbol_name(file, symbols, index) : "";
      names_size += name.size() + sizeof entry;
      if (names_size > max_name_expansion * file.bytes().size())
        fail("its relocations name more than the limit of {} times its size", max_name_expansion);
      visit(entry, name);
    }
  }
}

class ElfImage final : public LinkedImage {
 public:
  ElfImage(const Architecture& cpu, const ElfFile& file, SharedMapping mapped, std::shared_ptr<FileSearch> search)
      : LinkedImage(cpu), search_(std::move(search)) {
    mapping = std::move(mapped);
    build_id = file.build_id();
    const GElf_Ehdr& header = file.header();
    if (header.e_shoff >= file.bytes().size() || file.bytes().size() != mapping->bytes().size()) {
      fail("it is truncated: its section headers lie past its end");
    }
    read_sections(file);
    if (blocks.empty()) throw WrongKind("it holds no code");
    if (header.e_type == ET_EXEC) layout.absolute_addresses = layout.extent;
    const auto* got = file.find_section(".got.plt");
    if (got == nullptr) got = file.find_section(".got");
    if (got != nullptr) layout.got = got->header.sh_addr;
    layout.base = file.link_base();
    for (const GElf_Phdr& segment : file.segments()) {
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
        layout.segments.push_back(
            {{segment.p_vaddr, saturating_add(segment.p_vaddr, segment.p_memsz)}, segment.p_offset});
    }
  }

  std::vector<Address> routine_starts() override {
    std::vector<Address> starts = function_starts_from_eh_frame(*names().file);
    for (const Symbol& symbol : names().symbols.sorted()) {
      if (symbol.is_function) starts.push_back(symbol.start);
    }
    return starts;
  }

  std::optional<Address> find_routine(const std::string& wanted) override {
    if (const auto address = address_of_symbol(wanted)) return address;
    // Demangling is slow, so a symbol must first hold the name's last word.
    const std::string bare = bare_name(demangle(wanted));
    const std::string_view last_part = std::string_view(bare).substr(0, bare.find('<'));
    const std::string_view word = last_part.substr(last_part.find_last_of(":~") + 1);
    const std::string plain = comparable_name(wanted);
    std::optional<Address> found;
    for (const Symbol& symbol : names().symbols.sorted()) {
      if (!symbol.is_function || !contains(symbol.name, word) || contains(symbol.name, ".cold") ||
          comparable_name(symbol.name) != plain || found == symbol.start)
        continue;
      if (demangle(symbol.name) == wanted) return symbol.start;
      // An overloaded name says nothing without its parameters.
      found = found ? 0 : symbol.start;
    }
    return found != 0U ? found : std::nullopt;
  }

  std::string identity_of_names() override {
    const auto file = open_file(name);
    const bool has_names = file->find_section(".symtab") != nullptr || search_->find_debug_file(*file) != nullptr;
    return has_names ? "named" : "stripped";
  }

  std::optional<Routine> routine_at(Address address) override {
    Names& known = names();
    const std::vector<const Symbol*> symbols = known.symbols.functions_at(address);
    const bool has_size = !symbols.empty() && symbols.front()->contains(address);
    const std::optional<Range> extent =
        has_size ? Range(*symbols.front()) : function_extent_from_eh_frame(*known.file, address);
    if (!extent) return std::nullopt;
    Routine routine{*extent};
    for (const Symbol* symbol : has_size ? symbols : known.symbols.functions_at(extent->start)) {
      if (!has_size && symbol->size() > 0) continue;
      std::string readable = demangle(symbol->name);
      if (routine.name.empty()) {
        routine.name = std::move(readable);
        routine.symbol = symbol->name;
      } else if (readable != routine.name && std::ranges::count(routine.aliases, readable) == 0) {
        routine.aliases.push_back(std::move(readable));
      }
    }
    for (const Symbol& symbol : known.symbols.starting_at(routine.start)) {
      if (symbol.is_exported) routine.exports.emplace_back(symbol.name);
    }
    return routine;
  }

  std::vector<SourcePlace> source_at(Address address) override {
    std::vector<SourcePlace> places;
    if (!binary().has_debug_info()) return places;
    for (const SourceFrame& frame : binary().describe(address))
      places.push_back({frame.function, frame.file, frame.line});
    return places;
  }

  bool is_linkage_stub(Address address) const override {
    return std::ranges::any_of(stubs_, [&](Range stubs) { return stubs.contains(address); });
  }

  std::string variable_at(Address address) override { return binary().variable_at(address); }

  std::optional<PointerTable> table_at(Address address) override {
    const std::vector<const Symbol*> symbols = names().symbols.variables_at(address);
    if (symbols.empty()) return unnamed_vtable_at(address);
    PointerTable table{*symbols.front(), demangle(symbols.front()->name)};
    if (std::string_view(symbols.front()->name).starts_with("_ZTV"))
      table.address_point = address_point_of(address, table.start);
    return table;
  }

  /// A class's type_info is its vtable pointer and its name, then its bases' type_info (Itanium C++ ABI,
  /// section 2.9.5).
  std::vector<std::string> classes_of(const PointerTable& vtable) override {
    constexpr std::size_t max_classes = 16;
    const unsigned word = architecture.pointer_size;
    std::vector<std::string> classes;
    std::vector<Address> infos = {pointer_at(vtable.address_point.value_or(0) - word).value_or(0)};
    for (std::size_t i = 0; i < infos.size() && i < max_classes; ++i) {
      const std::string_view type = type_name_at(infos[i]);
      if (type.empty()) continue;
      classes.push_back(demangle_type(type));
      const std::vector<const Symbol*> symbols = names().symbols.variables_at(infos[i]);
      const Address end = symbols.empty() ? infos[i] : std::min(symbols.front()->end, infos[i] + max_classes * word);
      for (Address at = infos[i] + 2 * word; at < end; at += word) infos.push_back(pointer_at(at).value_or(0));
    }
    constexpr std::string_view prefix = "vtable for ";
    if (classes.empty() && vtable.name.starts_with(prefix)) classes.push_back(vtable.name.substr(prefix.size()));
    return classes;
  }

 private:
  struct Names {
    std::unique_ptr<ElfFile> file;
    std::unique_ptr<ElfFile> debug_file;
    SymbolTable symbols{*file, debug_file.get()};
  };

  std::string_view type_name_at(Address type_info) {
    const auto text = type_info != 0 ? pointer_at(type_info + architecture.pointer_size) : std::nullopt;
    return text ? string_at(*text) : "";
  }

  /// Before a vtable's routines stand the offset to the top of the object, which is never positive, and a type_info
  /// (Itanium C++ ABI, section 2.5.2).
  std::optional<Address> address_point_of(Address slot, Address lowest) {
    constexpr Address max_object_size = 1 << 20;
    const unsigned word = architecture.pointer_size;
    for (Address point = slot; point >= lowest + 2 * word && slot - point < 1000 * word; point -= word) {
      const auto info = pointer_at(point - word), to_top = pointer_at(point - 2 * word);
      if (!info || !to_top || architecture.wrapped(-*to_top) > max_object_size) continue;
      // A class without type_info has 0 there, but so do the destructors of an abstract one.
      if (*info != 0 ? !type_name_at(*info).empty() : *to_top != 0 || point == lowest + 2 * word) return point;
    }
    return std::nullopt;
  }

  /// A stripped file's vtable is known by its type_info.
  std::optional<PointerTable> unnamed_vtable_at(Address slot) {
    const unsigned word = architecture.pointer_size;
    const auto point = address_point_of(slot, 0);
    const std::string_view type = point ? type_name_at(pointer_at(*point - word).value_or(0)) : "";
    if (type.empty() || !(is_digit(type.front()) || contains("NSZ*", type.substr(0, 1)))) return std::nullopt;
    for (Address at = *point; at < slot; at += word) {
      const Address entry = pointer_at(at).value_or(0);
      if (entry != 0 && find_range(blocks, entry) == nullptr) return std::nullopt;
    }
    return PointerTable{{*point, slot + word}, "vtable for " + demangle_type(type), point};
  }

  std::string symbol_at(Address address) override {
    SymbolTable& symbols = names().symbols;
    const std::span<const Symbol> all = symbols.starting_at(address);
    if (all.size() < 2) return all.empty() ? "" : all.front().name;
    const auto preferred = all.front().is_function ? symbols.functions_at(address) : symbols.variables_at(address);
    return preferred.empty() ? "" : preferred.front()->name;
  }

  std::optional<Address> address_of_symbol(const std::string& symbol) override {
    return names().symbols.address_of(symbol);
  }

  void read_sections(const ElfFile& file) {
    const auto own_block = [&](Address start, ByteView bytes) {
      const auto offset = static_cast<std::size_t>(bytes.data() - file.bytes().data());
      if (start >= UINT64_MAX - 0x1000 - bytes.size()) fail("a section runs past the end of the address space");
      return CodeBlock{{start, start + bytes.size()}, mapping->bytes().subspan(offset, bytes.size())};
    };
    for (const Section& section : file.loaded_sections()) {
      Range& extent = layout.extent;
      extent = {extent.size() == 0 ? section.start : extent.start, std::max(extent.end, section.end + 1)};
      if (section.executable && !section.bytes.empty()) blocks.push_back(own_block(section.start, section.bytes));
    }
    for (const ElfFile::NamedSection& section : file.named_sections()) {
      const Address start = section.header.sh_addr;
      if (section.name.starts_with(".plt")) stubs_.push_back({start, saturating_add(start, section.header.sh_size)});
      const bool holds_pointers = section.name.starts_with(".data") || section.name.ends_with("_array") ||
                                  (section.name.starts_with(".rodata") && file.header().e_type == ET_EXEC);
      if (holds_pointers && !file.content(&section).empty()) data_.push_back(own_block(start, file.content(&section)));
      if (section.name.starts_with(".rodata") && !file.content(&section).empty())
        constants_.push_back(own_block(start, file.content(&section)));
    }
    for (auto* sections : {&data_, &constants_}) std::ranges::sort(*sections, {}, &CodeBlock::start);
  }

  Names& names() {
    if (names_) return *names_;
    auto file = open_file(name);
    auto debug_file = file->find_section(".symtab") == nullptr ? search_->find_debug_file(*file) : nullptr;
    return names_.emplace(Names{std::move(file), std::move(debug_file)});
  }

  Binary& binary() {
    if (!binary_) binary_ = make_elf_binary(open_file(name), architecture, search_);
    return *binary_;
  }

  Imports read_imports() override {
    Imports found;
    for_each_relocation(*open_file(name), [&](const GElf_Rela& entry, std::string_view symbol) {
      const bool is_pointer = instruction_set.is_pointer_relocation(GELF_R_TYPE(entry.r_info));
      if (!symbol.empty()) found.emplace(symbol, Import{entry.r_offset, is_pointer});
    });
    return found;
  }

  std::vector<Reference> relocated_pointers() override {
    std::vector<Reference> found;
    for_each_relocation(*open_file(name), [&](const GElf_Rela& entry, std::string_view symbol) {
      const auto target = static_cast<Address>(entry.r_addend);
      if (symbol.empty() && target != 0) found.push_back({entry.r_offset, target, Reference::table});
    });
    return found;
  }

  std::vector<Range> stubs_;
  std::shared_ptr<FileSearch> search_;
  std::optional<Names> names_;
  std::unique_ptr<Binary> binary_;
};

}  // namespace

std::unique_ptr<CodeImage> open_elf(const std::string& path, const SharedMapping& mapping,
                                    std::shared_ptr<FileSearch> search) {
  const auto file = open_file(path);
  const Architecture* architecture = elf_architecture(file->header());
  if (architecture == nullptr) throw WrongKind("its code is not x86, x86-64 or AArch64");
  return std::make_unique<ElfImage>(*architecture, *file, mapping, std::move(search));
}

}  // namespace inquest
