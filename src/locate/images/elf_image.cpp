#include <algorithm>

#include "binary/call_frame_info.h"
#include "binary/demangle.h"
#include "binary/elf_binary.h"
#include "binary/symbol_table.h"
#include "locate/images/formats.h"
#include "locate/images/linked_image.h"

namespace inquest {
namespace {

std::unique_ptr<ElfFile> open_file(const std::string& path) {
  auto file = ElfFile::open(path);
  if (!file) fail("its ELF headers are damaged");
  return file;
}

/// Empty if the table has no such symbol.
std::string_view symbol_name(const ElfFile& file, Elf_Scn* table, std::size_t index, GElf_Sym& symbol) {
  GElf_Shdr header;
  if (gelf_getshdr(table, &header) == nullptr) return {};
  if (gelf_getsym(elf_getdata(table, nullptr), static_cast<int>(index), &symbol) == nullptr) return {};
  const char* name = elf_strptr(file.handle(), header.sh_link, symbol.st_name);
  return name != nullptr ? name : "";
}

/// Visits each relocation with its symbol's name. A relocation without an addend has 0.
template <typename Visit>
void for_each_relocation(const ElfFile& file, const Visit& visit) {
  for (const ElfFile::NamedSection& section : file.named_sections()) {
    const bool has_addends = section.header.sh_type == SHT_RELA;
    if ((!has_addends && section.header.sh_type != SHT_REL) || (section.header.sh_flags & SHF_ALLOC) == 0) continue;
    Elf_Data* data = elf_getdata(section.handle, nullptr);
    Elf_Scn* symbols = elf_getscn(file.handle(), section.header.sh_link);
    GElf_Rela entry{};
    GElf_Rel plain{};
    GElf_Sym symbol{};
    for (int i = 0; has_addends ? gelf_getrela(data, i, &entry) != nullptr : gelf_getrel(data, i, &plain) != nullptr;
         ++i) {
      if (!has_addends) entry = {plain.r_offset, plain.r_info, 0};
      const std::size_t index = GELF_R_SYM(entry.r_info);
      visit(entry, index != 0 ? symbol_name(file, symbols, index, symbol) : "");
    }
  }
}

class ElfImage final : public LinkedImage {
 public:
  ElfImage(const std::string& path, SharedMapping mapping) : mapping_(std::move(mapping)) {
    const auto file = open_file(path);
    const GElf_Ehdr& header = file->header();
    is_aarch64 = header.e_machine == EM_AARCH64 && header.e_ident[EI_DATA] == ELFDATA2LSB;
    if (header.e_machine != EM_X86_64 && header.e_machine != EM_386 && !is_aarch64)
      throw WrongKind("its code is not x86, x86-64 or AArch64");
    if (header.e_shoff >= file->bytes().size() || file->bytes().size() != mapping_->bytes().size()) {
      fail("it is cut short: its section headers lie past its end");
    }
    pointer_size = header.e_machine == EM_386 ? 4 : 8;
    read_sections(*file);
    if (blocks.empty()) throw WrongKind("it holds no code");
    if (header.e_type == ET_EXEC) absolute_addresses_ = extent_;
    const auto* got = file->find_section(".got.plt");
    if (got == nullptr) got = file->find_section(".got");
    if (pointer_size == 4 && got != nullptr) got_ = got->header.sh_addr;
  }

  std::optional<Routine> routine_at(Address address) override {
    Names& known = names();
    std::vector<const Symbol*> symbols = known.functions.covering(address);
    std::optional<Range> extent;
    if (!symbols.empty() && symbols.front()->contains(address)) {
      extent = *symbols.front();
    } else if (const auto unwound = function_extent_from_eh_frame(*known.file, address)) {
      extent = unwound;
      // Assembly often leaves a symbol without a size.
      symbols = known.functions.covering(extent->start);
      std::erase_if(symbols, [](const Symbol* symbol) { return symbol->size() > 0; });
    }
    if (!extent) return std::nullopt;
    Routine routine{*extent};
    for (const Symbol* symbol : symbols) {
      std::string readable = demangle(symbol->name);
      if (routine.name.empty()) {
        routine.name = std::move(readable);
        routine.symbol = symbol->name;
      } else if (readable != routine.name && std::ranges::count(routine.aliases, readable) == 0) {
        routine.aliases.push_back(std::move(readable));
      }
    }
    for (auto [entry, end] = known.exports.equal_range(routine.start); entry != end; ++entry) {
      routine.exports.emplace_back(entry->second);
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

 private:
  struct Names {
    std::unique_ptr<ElfFile> file;
    std::unique_ptr<ElfFile> debug_file;
    SymbolTable functions{{}};
    std::multimap<Address, std::string_view> exports;
  };

  void read_sections(const ElfFile& file) {
    const auto own_block = [&](Address start, ByteView bytes) {
      const auto offset = static_cast<std::size_t>(bytes.data() - file.bytes().data());
      if (start >= UINT64_MAX - 0x1000 - bytes.size()) fail("a section runs past the end of the address space");
      return CodeBlock{{start, start + bytes.size()}, mapping_->bytes().subspan(offset, bytes.size())};
    };
    for (const Section& section : file.loaded_sections()) {
      extent_ = {extent_.size() == 0 ? section.start : extent_.start, std::max(extent_.end, section.end + 1)};
      if (section.executable && !section.bytes.empty()) blocks.push_back(own_block(section.start, section.bytes));
    }
    for (const ElfFile::NamedSection& section : file.named_sections()) {
      const Address start = section.header.sh_addr;
      if (section.name.starts_with(".plt")) stubs_.push_back({start, saturating_add(start, section.header.sh_size)});
      const bool holds_pointers = section.name.starts_with(".data") || section.name.ends_with("_array") ||
                                  (section.name.starts_with(".rodata") && file.header().e_type == ET_EXEC);
      if (holds_pointers && !file.content(&section).empty()) data_.push_back(own_block(start, file.content(&section)));
    }
  }

  Names& names() {
    if (names_) return *names_;
    Names known{open_file(name)};
    if (known.file->find_section(".symtab") == nullptr) known.debug_file = search_->find_debug_file(*known.file);
    std::vector<Symbol> functions;
    for (const ElfFile* file : {known.file.get(), known.debug_file.get()}) {
      if (file == nullptr) continue;
      for_each_symbol(*file, [&](const Symbol& symbol) {
        if (symbol.is_function) functions.push_back(symbol);
      });
    }
    known.functions = SymbolTable(std::move(functions));
    if (const auto* table = known.file->find_section(".dynsym")) {
      const std::size_t count =
          known.file->content(table).size() / (pointer_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
      for (std::size_t i = 1; i < count; ++i) {
        GElf_Sym symbol{};
        const std::string_view exported = symbol_name(*known.file, table->handle, i, symbol);
        if (symbol.st_shndx != SHN_UNDEF && !exported.empty()) known.exports.emplace(symbol.st_value, exported);
      }
    }
    return names_.emplace(std::move(known));
  }

  Binary& binary() {
    // The architecture serves only unwinding, which is never asked of this binary.
    if (!binary_) binary_ = make_elf_binary(open_file(name), x86_64::architecture, search_);
    return *binary_;
  }

  Imports read_imports() override {
    Imports found;
    for_each_relocation(*open_file(name), [&](const GElf_Rela& entry, std::string_view symbol) {
      static_assert(R_X86_64_64 == R_386_32);
      const bool is_pointer = GELF_R_TYPE(entry.r_info) == (is_aarch64 ? R_AARCH64_ABS64 : R_X86_64_64);
      if (!symbol.empty()) found.emplace(symbol, Import{entry.r_offset, is_pointer});
    });
    return found;
  }

  std::vector<Reference> relocated_pointers() override {
    std::vector<Reference> found;
    for_each_relocation(*open_file(name), [&](const GElf_Rela& entry, std::string_view symbol) {
      const auto target = static_cast<Address>(entry.r_addend);
      if (symbol.empty() && find_range(blocks, target) != nullptr)
        found.push_back({entry.r_offset, target, Reference::table});
    });
    return found;
  }

  SharedMapping mapping_;
  std::vector<Range> stubs_;
  std::shared_ptr<FileSearch> search_ = std::make_shared<FileSearch>(SearchPaths{});
  std::optional<Names> names_;
  std::unique_ptr<Binary> binary_;
};

}  // namespace

std::unique_ptr<CodeImage> open_elf(const std::string& path, SharedMapping mapping) {
  return std::make_unique<ElfImage>(path, std::move(mapping));
}

}  // namespace inquest
