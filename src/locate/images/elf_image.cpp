#include <algorithm>

#include "binary/demangle.h"
#include "binary/dwarf/call_frame_info.h"
#include "binary/elf/elf_binary.h"
#include "binary/elf/elf_headers.h"
#include "binary/elf/symbol_table.h"
#include "locate/cpu/instruction_set.h"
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
  ElfImage(const Architecture& cpu, const ElfFile& file, SharedMapping mapping)
      : LinkedImage(cpu), mapping_(std::move(mapping)) {
    const GElf_Ehdr& header = file.header();
    if (header.e_shoff >= file.bytes().size() || file.bytes().size() != mapping_->bytes().size()) {
      fail("it is truncated: its section headers lie past its end");
    }
    read_sections(file);
    if (blocks.empty()) throw WrongKind("it holds no code");
    if (header.e_type == ET_EXEC) layout.absolute_addresses = layout.extent;
    const auto* got = file.find_section(".got.plt");
    if (got == nullptr) got = file.find_section(".got");
    if (got != nullptr) layout.got = got->header.sh_addr;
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

 private:
  struct Names {
    std::unique_ptr<ElfFile> file;
    std::unique_ptr<ElfFile> debug_file;
    SymbolTable symbols{*file, debug_file.get()};
  };

  void read_sections(const ElfFile& file) {
    const auto own_block = [&](Address start, ByteView bytes) {
      const auto offset = static_cast<std::size_t>(bytes.data() - file.bytes().data());
      if (start >= UINT64_MAX - 0x1000 - bytes.size()) fail("a section runs past the end of the address space");
      return CodeBlock{{start, start + bytes.size()}, mapping_->bytes().subspan(offset, bytes.size())};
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
    }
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
  const auto file = open_file(path);
  const Architecture* architecture = elf_architecture(file->header());
  if (architecture == nullptr) throw WrongKind("its code is not x86, x86-64 or AArch64");
  return std::make_unique<ElfImage>(*architecture, *file, std::move(mapping));
}

}  // namespace inquest
