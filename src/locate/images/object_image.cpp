#include <llvm/Object/Archive.h>
#include <llvm/Object/COFF.h>
#include <llvm/Object/ELFObjectFile.h>

#include "arch/aarch64_code.h"
#include "base/unicode.h"
#include "binary/llvm_support.h"
#include "locate/images/formats.h"
#include "locate/images/object_lines.h"
#include "locate/images/unlinked_image.h"

namespace inquest {
namespace {

namespace object = llvm::object;
namespace elf = llvm::ELF;

/// Section n is given the addresses from (n + 1) << 32.
constexpr int section_shift = 32;
constexpr Address offset_mask = (Address{1} << section_shift) - 1;

Address start_of(const object::SectionRef& section) {
  return (section.getIndex() + 1) << section_shift;
}

/// What a relocation lets the linker write.
struct Patch {
  std::size_t size = 4;
  /// The linker may rewrite this many bytes of opcode too, as when it turns a load from the GOT into `lea`.
  std::size_t opcode_size = 0;
  bool is_relative = false;
};

Patch elf_patch(std::uint64_t type, unsigned pointer_size) {
  if (pointer_size == 4) {
    return {4, type == elf::R_386_GOT32X ? 2U : 0U, type == elf::R_386_PC32 || type == elf::R_386_PLT32};
  }
  switch (type) {
    case elf::R_X86_64_64:
    case elf::R_X86_64_PC64:
    case elf::R_X86_64_GOTOFF64:
    case elf::R_X86_64_GOTPC64:
    case elf::R_X86_64_GOT64:
    case elf::R_X86_64_PLTOFF64:
      return {8};
    case elf::R_X86_64_GOTPCRELX:
      return {4, 2, true};
    case elf::R_X86_64_REX_GOTPCRELX:
    case elf::R_X86_64_GOTTPOFF:
      return {4, 3, true};
    default:
      return {4, 0, type == elf::R_X86_64_PC32 || type == elf::R_X86_64_PLT32};
  }
}

Reference::Kind use_of_aarch64_word(aarch64::Word word) {
  if (aarch64::is_direct_call(word)) return Reference::call;
  return aarch64::is_direct_jump(word) || aarch64::is_conditional_branch(word) ? Reference::jump : Reference::address;
}

/// Tables for debuggers and unwinders name every routine, but call none.
bool describes_code(llvm::StringRef section) {
  return section.starts_with(".debug") || section.starts_with(".eh_frame") || section.starts_with(".pdata") ||
         section.starts_with(".xdata") || section.starts_with(".gfids") || section.starts_with("__patchable");
}

class ObjectImage final : public UnlinkedImage {
 public:
  ObjectImage(SharedMapping mapping, std::unique_ptr<object::ObjectFile> file)
      : mapping_(std::move(mapping)),
        file_(std::move(file)),
        name_allowance_(max_name_expansion * file_->getData().size()) {
    pointer_size = file_->getArch() == llvm::Triple::x86 ? 4 : 8;
    is_aarch64 = file_->getArch() == llvm::Triple::aarch64;
    has_c_decoration_ = file_->isCOFF() && pointer_size == 4;
    check(file_->initContent());
    for (const object::SectionRef& section : file_->sections()) {
      if (section.isText()) {
        const ByteView bytes = as_bytes(checked(section.getContents()));
        if (!bytes.empty()) blocks.push_back({{start_of(section), start_of(section) + bytes.size()}, bytes});
      }
      const object::section_iterator patched = checked(section.getRelocatedSection());
      const object::SectionRef target = patched != file_->section_end() ? *patched : section;
      if (describes_code(checked(target.getName()))) continue;
      check_relocations(section);
      for (const object::RelocationRef& relocation : section.relocations()) add_relocation(relocation, target);
    }
    for (const object::SymbolRef& symbol : file_->symbols()) add_definition(symbol);
    finish_reading();
  }

  std::vector<SourcePlace> source_at(Address address) override {
    if (!lines_)
      lines_ = file_->isELF() ? read_dwarf_lines(as_bytes(file_->getData())) : read_codeview_lines(codeview_sections());
    return lines_->at((address >> section_shift) - 1, address & offset_mask);
  }

 private:
  /// LLVM's iterators trust a relocation table.
  void check_relocations(const object::SectionRef& section) const {
    const auto check_table = [&](const auto* file) {
      if (file == nullptr) return;
      const auto& header = *file->getSection(section.getRawDataRefImpl());
      if (header.sh_type == elf::SHT_RELA) check(file->getELFFile().relas(header).takeError());
      if (header.sh_type == elf::SHT_REL) check(file->getELFFile().rels(header).takeError());
      if (header.sh_type == elf::SHT_RELA || header.sh_type == elf::SHT_REL)
        checked(file->getELFFile().getSection(header.sh_link));
    };
    check_table(llvm::dyn_cast<object::ELF64LEObjectFile>(file_.get()));
    check_table(llvm::dyn_cast<object::ELF32LEObjectFile>(file_.get()));
    const auto* coff = llvm::dyn_cast<object::COFFObjectFile>(file_.get());
    if (coff == nullptr) return;
    const object::coff_section* header = coff->getCOFFSection(section);
    const auto relocations = coff->getRelocations(header);
    if (header->VirtualAddress != 0 || (!relocations.empty() && relocations.data() == nullptr))
      fail("its relocations are damaged");
  }

  std::optional<Address> address_of(const object::SymbolRef& symbol) const {
    const object::section_iterator section = checked(symbol.getSection());
    if (section == file_->section_end()) return std::nullopt;
    return start_of(*section) + (checked(symbol.getValue()) & offset_mask);
  }

  std::string name_of(const object::SymbolRef& symbol) {
    const llvm::StringRef spelling = checked(symbol.getName());
    if (spelling.size() > name_allowance_)
      fail("its symbols' names, written out at each use, are over the limit of {} times its size", max_name_expansion);
    name_allowance_ -= spelling.size();
    return spelling.str();
  }

  static bool is_global(const object::SymbolRef& symbol) {
    return (checked(symbol.getFlags()) & object::SymbolRef::SF_Global) != 0;
  }

  void add_definition(const object::SymbolRef& symbol) {
    const auto start = address_of(symbol);
    if (!start) return;
    const auto type = checked(symbol.getType());
    const std::uint64_t size = file_->isELF() ? object::ELFSymbolRef(symbol).getSize() : 0;
    Definition definition{{*start, saturating_add(*start, size)}, name_of(symbol), is_global(symbol)};
    if (find_range(blocks, *start) == nullptr) {
      if (type == object::SymbolRef::ST_Data) variables_.push_back(std::move(definition));
    } else if (type == object::SymbolRef::ST_Function || definition.is_global) {
      routines_.push_back(std::move(definition));
    }
  }

  void add_relocation(const object::RelocationRef& relocation, const object::SectionRef& section) {
    const bool is_wide_coff = pointer_size == 8 && relocation.getType() == llvm::COFF::IMAGE_REL_AMD64_ADDR64;
    const Patch patch = is_aarch64       ? Patch{}
                        : file_->isELF() ? elf_patch(relocation.getType(), pointer_size)
                                         : Patch{is_wide_coff ? 8U : 4U};
    const std::uint64_t offset = relocation.getOffset();
    const ByteView content = as_bytes(checked(section.getContents()));
    const object::symbol_iterator symbol = relocation.getSymbol();
    if (symbol == file_->symbol_end() || saturating_add(offset, patch.size) > content.size()) return;

    Reference reference{start_of(section) + offset, 0, Reference::table};
    if (section.isText()) {
      placeholders_.push_back({reference.site - patch.opcode_size, reference.site + patch.size});
      reference.kind =
          is_aarch64 ? use_of_aarch64_word(aarch64::word_at(content, offset)) : use_of_operand(content, offset);
    }
    if (is_global(*symbol)) {
      named_references_.emplace(name_of(*symbol), reference);
      return;
    }
    // A relative pointer in data is a jump table's entry.
    const auto target = address_of(*symbol);
    if (!target || (patch.is_relative && !section.isText())) return;
    const bool has_addend = file_->isELF() && pointer_size == 8;
    const std::int64_t addend = has_addend ? checked(object::ELFRelocationRef(relocation).getAddend())
                                           : ByteReader(content, "a section").seek(offset).read<std::int32_t>();
    reference.target = *target + addend + (patch.is_relative ? 4 : 0);
    local_references_.push_back(reference);
  }

  std::vector<CodeViewSection> codeview_sections() const {
    std::vector<CodeViewSection> found;
    for (const object::SectionRef& section : file_->sections()) {
      if (checked(section.getName()) != ".debug$S") continue;
      check_relocations(section);
      CodeViewSection& debug = found.emplace_back(CodeViewSection{as_bytes(checked(section.getContents()))});
      for (const object::RelocationRef& relocation : section.relocations()) {
        const object::symbol_iterator symbol = relocation.getSymbol();
        const auto target = symbol != file_->symbol_end() ? address_of(*symbol) : std::nullopt;
        if (target) debug.targets[relocation.getOffset()] = {(*target >> section_shift) - 1, *target & offset_mask};
      }
    }
    return found;
  }

  SharedMapping mapping_;
  std::unique_ptr<object::ObjectFile> file_;
  std::size_t name_allowance_;
  std::unique_ptr<ObjectLines> lines_;
};

void add_object(const std::string& name, llvm::MemoryBufferRef content, const SharedMapping& mapping,
                CodeImages& images) {
  const llvm::file_magic kind = llvm::identify_magic(content.getBuffer());
  if (kind != llvm::file_magic::elf_relocatable && kind != llvm::file_magic::coff_object) return;
  std::unique_ptr<object::ObjectFile> file = kind == llvm::file_magic::coff_object
                                                 ? checked(object::COFFObjectFile::create(content))
                                                 : checked(object::ObjectFile::createELFObjectFile(content));
  const llvm::Triple::ArchType cpu = file->getArch();
  if (cpu != llvm::Triple::x86 && cpu != llvm::Triple::x86_64 && (cpu != llvm::Triple::aarch64 || !file->isELF()))
    return;
  images.push_back(std::make_unique<ObjectImage>(mapping, std::move(file)));
  images.back()->name = name;
}

}  // namespace

void open_objects(const std::string& path, const SharedMapping& mapping, CodeImages& images) {
  throw_on_fatal_errors();
  const llvm::MemoryBufferRef content(as_text(mapping->bytes()), "");
  CodeImages found;
  if (content.getBuffer().starts_with("!<arch>")) {
    const auto archive = checked(object::Archive::create(content));
    llvm::Error error = llvm::Error::success();
    for (const object::Archive::Child& member : archive->children(error)) {
      // A NUL would end an error's text before its cause.
      const std::string name = printable(checked(member.getName()));
      with_context(name, [&] {
        add_object(fmt::format("{}({})", path, name), checked(member.getMemoryBufferRef()), mapping, found);
      });
    }
    check(std::move(error));
  } else {
    add_object(path, content, mapping, found);
  }
  if (found.empty()) throw WrongKind("it holds no x86, x86-64 or AArch64 object code");
  std::ranges::move(found, std::back_inserter(images));
}

}  // namespace inquest
