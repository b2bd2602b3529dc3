#include <llvm/Object/COFF.h>

#include <algorithm>
#include <array>

#include "locate/images/formats.h"
#include "locate/images/linked_image.h"
#include "locate/images/llvm_support.h"
#include "locate/images/pe_names.h"

namespace inquest {
namespace {

namespace coff = llvm::COFF;

/// LLVM checks the headers. The tables are read here, because its iterators over them trust their contents.
class PeImage final : public LinkedImage {
 public:
  PeImage(const std::string& path, SharedMapping mapping, std::vector<std::string> debug_files)
      : mapping_(std::move(mapping)),
        debug_files_(std::move(debug_files)),
        file_(checked(llvm::object::COFFObjectFile::create({as_text(mapping_->bytes()), path}))) {
    const auto machine = file_->getMachine();
    if (machine != coff::IMAGE_FILE_MACHINE_I386 && machine != coff::IMAGE_FILE_MACHINE_AMD64) {
      throw WrongKind("its code is not x86 or x86-64");
    }
    pointer_size = machine == coff::IMAGE_FILE_MACHINE_I386 ? 4 : 8;
    base_ = file_->getImageBase();
    if (base_ >> 62 != 0) fail("its image base is not a possible address");
    extent_ = {base_, base_};
    for (const llvm::object::SectionRef& section : file_->sections()) add_section(*file_->getCOFFSection(section));
    for (auto* list : {&blocks, &sections_}) std::ranges::sort(*list, {}, &CodeBlock::start);
    if (blocks.empty()) throw WrongKind("it holds no code");
    absolute_addresses_ = extent_;
  }

  std::optional<Routine> routine_at(Address address) override {
    const CodeBlock* block = find_range(blocks, address);
    return block != nullptr ? names().routine_at(address, *block) : std::nullopt;
  }

  std::vector<SourcePlace> source_at(Address address) override { return names().source_at(address); }
  std::string variable_at(Address address) override { return names().vtable_at(address); }

  bool is_address(Address operand, std::uint64_t value) const override {
    // MSVC's x64 code indexes tables by their distance from the image base.
    const bool is_relative_to_base =
        pointer_size == 8 && value >= blocks.front().start - base_ && value < extent_.size();
    const ByteView before = code_at(operand - 2);
    const bool is_indexed = before.size() > 1 && (before[0] & 0xc7) == 0x84 && (before[1] & 0x38) != 0x20;
    return (is_relative_to_base && is_indexed) || LinkedImage::is_address(operand, value);
  }

 private:
  void add_section(const llvm::object::coff_section& header) {
    const Address start = base_ + header.VirtualAddress;
    const std::uint32_t size = std::min<std::uint32_t>(header.SizeOfRawData, header.VirtualSize);
    extent_.end = std::max(extent_.end, start + header.VirtualSize + 1);
    if (size == 0) return;
    const CodeBlock block{{start, start + size},
                          ByteReader(mapping_->bytes(), "a section").seek(header.PointerToRawData).take(size)};
    sections_.push_back(block);
    if ((header.Characteristics & coff::IMAGE_SCN_MEM_EXECUTE) != 0) {
      blocks.push_back(block);
    } else if ((header.Characteristics & coff::IMAGE_SCN_MEM_DISCARDABLE) == 0) {
      data_.push_back(block);
    }
  }

  ByteReader at(std::uint64_t relative_address) const {
    const CodeBlock* section = find_range(sections_, base_ + relative_address);
    if (section == nullptr) fail("one of its tables lies outside its sections");
    return {section->bytes.subspan(base_ + relative_address - section->start), "a table"};
  }

  ByteReader directory(std::uint32_t index) const {
    const llvm::object::data_directory* entry = file_->getDataDirectory(index);
    if (entry == nullptr || entry->RelativeVirtualAddress == 0) return {{}, "a directory"};
    return {at(entry->RelativeVirtualAddress).take(entry->Size), "a directory"};
  }

  PublicSymbols read_exports() const {
    PublicSymbols exports;
    ByteReader header = directory(coff::EXPORT_TABLE);
    if (header.remaining() == 0) return exports;
    const auto table = header.read<llvm::object::export_directory_table_entry>();
    for (std::uint64_t i = 0; i < table.NumberOfNamePointers; ++i) {
      const std::uint64_t ordinal = at(table.OrdinalTableRVA).seek(2 * i).read_word(2);
      exports.emplace(base_ + at(table.ExportAddressTableRVA).seek(4 * ordinal).read_word(4),
                      at(at(table.NamePointerRVA).seek(4 * i).read_word(4)).read_string());
    }
    return exports;
  }

  Imports read_imports() override {
    Imports found;
    using Entry = llvm::object::coff_import_directory_table_entry;
    for (ByteReader libraries = directory(coff::IMPORT_TABLE); libraries.remaining() >= sizeof(Entry);) {
      const auto library = libraries.read<Entry>();
      if (library.isNull()) break;
      ByteReader lookup =
          at(library.ImportLookupTableRVA != 0 ? library.ImportLookupTableRVA : library.ImportAddressTableRVA);
      Address slot = base_ + library.ImportAddressTableRVA;
      for (std::uint64_t word = 0; (word = lookup.read_word(pointer_size)) != 0; slot += pointer_size) {
        const bool by_ordinal = word >> (8 * pointer_size - 1) != 0;
        if (!by_ordinal) found.emplace(at(word).seek(2).read_string(), Import{slot});
      }
    }
    return found;
  }

  PeNames& names() {
    if (names_) return *names_;
    PeIdentity identity{name, base_, pointer_size, file_->getTimeDateStamp(), blocks.front().size()};
    const llvm::codeview::DebugInfo* debug = nullptr;
    llvm::StringRef pdb_name;
    check(file_->getDebugPDBInfo(debug, pdb_name));
    if (debug != nullptr)
      identity.pdb_guid.assign(std::begin(debug->PDB70.Signature), std::end(debug->PDB70.Signature));
    identity.pdb_name = pdb_name.str();
    identity.exports = read_exports();
    for (ByteReader table = directory(coff::EXCEPTION_TABLE); pointer_size == 8 && table.remaining() >= 12;) {
      const auto entry = table.read<std::array<std::uint32_t, 3>>();
      identity.unwind_extents.push_back({base_ + entry[0], base_ + entry[1]});
    }
    std::ranges::sort(identity.unwind_extents);
    return names_.emplace(std::move(identity), debug_files_, caveats);
  }

  SharedMapping mapping_;
  std::vector<std::string> debug_files_;
  std::unique_ptr<llvm::object::COFFObjectFile> file_;
  Address base_ = 0;
  std::vector<CodeBlock> sections_;
  std::optional<PeNames> names_;
};

}  // namespace

std::unique_ptr<CodeImage> open_pe(const std::string& path, SharedMapping mapping,
                                   const std::vector<std::string>& debug_files) {
  throw_on_fatal_errors();
  return std::make_unique<PeImage>(path, std::move(mapping), debug_files);
}

}  // namespace inquest
