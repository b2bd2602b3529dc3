#include "binary/pe/pe_file.h"

#include <llvm/Object/COFF.h>

#include <algorithm>
#include <array>

#include "binary/llvm_support.h"
#include "binary/search/debug_id.h"

namespace inquest {
namespace {

namespace coff = llvm::COFF;

const Architecture& architecture_of(std::uint16_t machine) {
  if (const Architecture* known = architecture_of_pe_machine(machine)) return *known;
  throw WrongKind("its code is not x86, x86-64 or ARM64");
}

/// Limits the total size of the names that are read, since many entries can point at one long name.
class NameBudget {
 public:
  explicit NameBudget(std::uint64_t bytes) : left_(bytes) {}

  std::string_view spend_on(std::string_view name) {
    if (name.size() >= left_) fail("its tables of names are larger than the file");
    left_ -= name.size() + 1;
    return name;
  }

 private:
  std::uint64_t left_;
};

}  // namespace

PeFile::PeFile(const std::string& path, std::shared_ptr<const MappedFile> mapping) : mapping_(std::move(mapping)) {
  throw_on_fatal_errors();
  // LLVM follows e_lfanew (IMAGE_DOS_HEADER, offset 0x3c) without checking it.
  ByteReader headers(mapping_->bytes(), "the PE header");
  headers.seek(headers.seek(0x3c).read_word(4)).take(24);
  const auto file = checked(llvm::object::COFFObjectFile::create({as_text(mapping_->bytes()), path}));
  architecture = &architecture_of(file->getMachine());
  if (file->getPE32Header() == nullptr && file->getPE32PlusHeader() == nullptr) fail("it has no PE header");
  const Address base = file->getImageBase();
  if (base >> 62 != 0) fail("its image base is not a possible address");
  extent = {base, base};
  timestamp = file->getTimeDateStamp();
  code_id = code_id_of_image(timestamp, file->getPE32Header() != nullptr ? file->getPE32Header()->SizeOfImage
                                                                         : file->getPE32PlusHeader()->SizeOfImage);

  for (const llvm::object::SectionRef& section : file->sections()) {
    const llvm::object::coff_section& header = *file->getCOFFSection(section);
    const Address start = base + header.VirtualAddress;
    const std::uint32_t size = std::min<std::uint32_t>(header.SizeOfRawData, header.VirtualSize);
    extent.end = std::max(extent.end, start + header.VirtualSize + 1);
    if (size == 0) continue;
    const auto is = [&](std::uint32_t flag) { return (header.Characteristics & flag) != 0; };
    const ByteView bytes = ByteReader(mapping_->bytes(), "a section").seek(header.PointerToRawData).take(size);
    sections.push_back({{{start, start + size}, bytes, is(coff::IMAGE_SCN_MEM_EXECUTE), is(coff::IMAGE_SCN_MEM_WRITE)},
                        is(coff::IMAGE_SCN_MEM_DISCARDABLE)});
  }
  std::ranges::sort(sections, {}, &PeSection::start);

  for (const std::uint32_t index : {coff::EXPORT_TABLE, coff::IMPORT_TABLE, coff::EXCEPTION_TABLE}) {
    const llvm::object::data_directory* entry = file->getDataDirectory(index);
    if (entry != nullptr && entry->RelativeVirtualAddress != 0)
      directories_[index] = {entry->RelativeVirtualAddress, Address{entry->RelativeVirtualAddress} + entry->Size};
  }
  // LLVM's getDebugPDBInfo does not check that the record lies in the file.
  for (const llvm::object::debug_directory& entry : file->debug_directories()) {
    if (entry.Type != coff::IMAGE_DEBUG_TYPE_CODEVIEW) continue;
    ByteReader record(at(entry.AddressOfRawData).take(entry.SizeOfData), "its PDB's name");
    const auto debug = record.read<llvm::codeview::PDB70DebugInfo>();
    debug_id = debug_id_of_guid(debug.Signature, debug.Age);
    pdb_name = record.read_string();
    break;
  }
}

ByteReader PeFile::at(std::uint64_t relative_address) const {
  const Address address = extent.start + relative_address;
  const PeSection* section = find_range(sections, address);
  if (section == nullptr) fail("one of its tables lies outside its sections");
  return {section->bytes.subspan(address - section->start), "a table"};
}

ByteReader PeFile::directory(std::uint32_t index) const {
  const auto found = directories_.find(index);
  return {found != directories_.end() ? at(found->second.start).take(found->second.size()) : ByteView(), "a directory"};
}

PublicSymbols PeFile::exports() const {
  PublicSymbols found;
  ByteReader header = directory(coff::EXPORT_TABLE);
  if (header.remaining() == 0) return found;
  const auto table = header.read<llvm::object::export_directory_table_entry>();
  NameBudget names(mapping_->bytes().size());
  for (std::uint64_t i = 0; i < table.NumberOfNamePointers; ++i) {
    const std::uint64_t ordinal = at(table.OrdinalTableRVA).seek(2 * i).read_word(2);
    found.emplace(extent.start + at(table.ExportAddressTableRVA).seek(4 * ordinal).read_word(4),
                  names.spend_on(at(at(table.NamePointerRVA).seek(4 * i).read_word(4)).read_string()));
  }
  return found;
}

std::vector<std::pair<std::string, Address>> PeFile::imports() const {
  std::vector<std::pair<std::string, Address>> found;
  const unsigned word_size = architecture->pointer_size;
  NameBudget names(mapping_->bytes().size());
  using Entry = llvm::object::coff_import_directory_table_entry;
  for (ByteReader libraries = directory(coff::IMPORT_TABLE); libraries.remaining() >= sizeof(Entry);) {
    const auto library = libraries.read<Entry>();
    if (library.isNull()) break;
    ByteReader lookup =
        at(library.ImportLookupTableRVA != 0 ? library.ImportLookupTableRVA : library.ImportAddressTableRVA);
    Address slot = extent.start + library.ImportAddressTableRVA;
    for (std::uint64_t word = 0; (word = lookup.read_word(word_size)) != 0; slot += word_size) {
      const bool by_ordinal = word >> (8 * word_size - 1) != 0;
      const std::string_view name = names.spend_on(by_ordinal ? "" : at(word).seek(2).read_string());
      if (!by_ordinal) found.emplace_back(name, slot);
    }
  }
  return found;
}

std::vector<RuntimeFunction> PeFile::runtime_functions() const {
  std::vector<RuntimeFunction> functions;
  if (architecture->windows.unwind_data != WindowsUnwindData::x64_tables) return functions;
  for (ByteReader table = directory(coff::EXCEPTION_TABLE); table.remaining() >= 12;) {
    const auto [start, end, unwind_info] = table.read<std::array<std::uint32_t, 3>>();
    functions.push_back({{extent.start + start, extent.start + end}, unwind_info});
  }
  std::ranges::sort(functions, {}, &RuntimeFunction::start);
  return functions;
}

}  // namespace inquest
