#include <llvm/Object/Archive.h>
#include <llvm/Object/COFF.h>
#include <llvm/Object/ELFObjectFile.h>

#include "base/unicode.h"
#include "binary/llvm_support.h"
#include "locate/cpu/instruction_set.h"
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

/// Debug and unwind tables refer to every routine, but those references are not calls.
bool describes_code(llvm::StringRef section) {
  return section.starts_with(".debug") || section.starts_with(".eh_frame") || section.starts_with(".pdata") ||
         section.starts_with(".xdata") || section.starts_with(".gfids") || section.starts_with("__patchable");
}

class ObjectImage final : public UnlinkedImage {
 public:
  ObjectImage(const Architecture& cpu, SharedMapping mapped, std::unique_ptr<object::ObjectFile> file)
      : UnlinkedImage(cpu), file_(std::move(file)), name_budget_(max_name_expansion * file_->getData().size()) {
    mapping = std::move(mapped);
    has_c_decoration_ = file_->isCOFF() && instruction_set.decorates_c_names(architecture);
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
  /// LLVM's iterators do not validate a relocation table, so it is checked first.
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
    if (spelling.size() > name_budget_)
      fail("its symbols' names, written out at each use, are over the limit of {} times its size", max_name_expansion);
    name_budget_ -= spelling.size();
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
    const RelocatedField field = instruction_set.relocated_field(
        architecture, file_->isELF() ? ObjectFormat::elf : ObjectFormat::coff, relocation.getType());
    const std::uint64_t offset = relocation.getOffset();
    const ByteView content = as_bytes(checked(section.getContents()));
    const object::symbol_iterator symbol = relocation.getSymbol();
    if (symbol == file_->symbol_end() || saturating_add(offset, field.size) > content.size()) return;

    Reference reference{start_of(section) + offset, 0, Reference::table};
    if (section.isText()) {
      placeholders_.push_back({reference.site - field.opcode_size, reference.site + field.size});
      reference.kind = instruction_set.use_of_field(content, offset);
    }
    if (is_global(*symbol)) {
      named_references_.emplace(name_of(*symbol), reference);
      return;
    }
    // A relative pointer in data is a jump table's entry.
    const auto target = address_of(*symbol);
    if (!target || (field.is_relative && !section.isText())) return;
    const std::int64_t addend = field.has_explicit_addend
                                    ? checked(object::ELFRelocationRef(relocation).getAddend())
                                    : ByteReader(content, "a section").seek(offset).read<std::int32_t>();
    reference.target = *target + addend + (field.is_relative ? 4 : 0);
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

  std::unique_ptr<object::ObjectFile> file_;
  std::size_t name_budget_;
  std::unique_ptr<ObjectLines> lines_;
};

/// Skips what is not an object. For an object of an unsupported CPU, sets `refusal` instead.
void add_object(const std::string& name, llvm::MemoryBufferRef content, const SharedMapping& mapping,
                CodeImages& images, std::string& refusal) {
  const llvm::file_magic kind = llvm::identify_magic(content.getBuffer());
  if (kind != llvm::file_magic::elf_relocatable && kind != llvm::file_magic::coff_object) return;
  std::unique_ptr<object::ObjectFile> file = kind == llvm::file_magic::coff_object
                                                 ? checked(object::COFFObjectFile::create(content))
                                                 : checked(object::ObjectFile::createELFObjectFile(content));
  const std::string_view cpu_name = llvm::Triple::getArchTypeName(file->getArch());
  const Architecture* architecture = find_architecture(cpu_name);
  const InstructionSet* set = architecture != nullptr ? find_instruction_set(*architecture) : nullptr;
  if (set == nullptr || (file->isCOFF() && !set->supports_windows())) {
    refusal = fmt::format("locate cannot search {} objects for {}", file->isCOFF() ? "COFF" : "ELF", cpu_name);
    return;
  }
  images.push_back(std::make_unique<ObjectImage>(*architecture, mapping, std::move(file)));
  images.back()->name = name;
}

}  // namespace

void open_objects(const std::string& path, const SharedMapping& mapping, CodeImages& images) {
  throw_on_fatal_errors();
  const llvm::MemoryBufferRef content(as_text(mapping->bytes()), "");
  CodeImages found;
  std::string refusal = "it holds no ELF or COFF object code";
  if (content.getBuffer().starts_with("!<arch>")) {
    const auto archive = checked(object::Archive::create(content));
    llvm::Error error = llvm::Error::success();
    for (const object::Archive::Child& member : archive->children(error)) {
      // A NUL in the name would truncate an error message.
      const std::string name = printable(checked(member.getName()));
      with_context(name, [&] {
        add_object(fmt::format("{}({})", path, name), checked(member.getMemoryBufferRef()), mapping, found, refusal);
      });
    }
    check(std::move(error));
  } else {
    add_object(path, content, mapping, found, refusal);
  }
  if (found.empty()) throw WrongKind(refusal);
  std::ranges::move(found, std::back_inserter(images));
}

}  // namespace inquest
