#include "binary/pe/pdb_file.h"

#include <llvm/DebugInfo/CodeView/SymbolDeserializer.h>
#include <llvm/DebugInfo/PDB/IPDBLineNumber.h>
#include <llvm/DebugInfo/PDB/IPDBRawSymbol.h>
#include <llvm/DebugInfo/PDB/IPDBSourceFile.h>
#include <llvm/DebugInfo/PDB/Native/DbiStream.h>
#include <llvm/DebugInfo/PDB/Native/InfoStream.h>
#include <llvm/DebugInfo/PDB/Native/NativeSession.h>
#include <llvm/DebugInfo/PDB/Native/PDBFile.h>
#include <llvm/DebugInfo/PDB/Native/PDBStringTable.h>
#include <llvm/DebugInfo/PDB/Native/SymbolStream.h>
#include <llvm/DebugInfo/PDB/PDBSymbol.h>
#include <llvm/Object/COFF.h>

#include <algorithm>
#include <set>

#include "binary/llvm_support.h"
#include "binary/pe/pdb_checks.h"
#include "binary/pe/pdb_inlinees.h"
#include "binary/search/debug_id.h"

namespace inquest {
namespace {

namespace codeview = llvm::codeview;
namespace pdb = llvm::pdb;

class NativePdb final : public PdbFile {
 public:
  NativePdb(std::unique_ptr<pdb::IPDBSession> session, Address image_base)
      : session_(std::move(session)), image_base_(image_base) {
    session_->setLoadAddress(image_base);
    check_pdb_tables(native());
  }

  std::string debug_id() override {
    // Tools that edit a PDB increment the age in its information stream. The program records the age in the DBI stream.
    return debug_id_of_guid(checked(file().getPDBInfoStream()).getGuid().Guid,
                            checked(file().getPDBDbiStream()).getAge());
  }

  PublicSymbols public_symbols() override {
    PublicSymbols symbols;
    const auto sections = checked(file().getPDBDbiStream()).getSectionHeaders();
    bool damaged = false;
    for (const codeview::CVSymbol& record : checked(file().getPDBSymbolStream()).getSymbols(&damaged)) {
      if (record.kind() != codeview::S_PUB32) continue;
      const auto symbol = checked(codeview::SymbolDeserializer::deserializeAs<codeview::PublicSym32>(record));
      if (symbol.Segment == 0 || symbol.Segment > sections.size()) continue;
      symbols.emplace(image_base_ + sections[symbol.Segment - 1].VirtualAddress + symbol.Offset, symbol.Name.str());
    }
    if (damaged) fail("its symbol records are damaged");
    return symbols;
  }

  std::optional<Procedure> procedure_at(Address address) override {
    const auto symbol = function_at(address);
    if (!symbol) return std::nullopt;
    const pdb::IPDBRawSymbol& function = symbol->getRawSymbol();
    const Range extent{function.getVirtualAddress(), function.getVirtualAddress() + function.getLength()};
    return extent.contains(address) ? std::optional(Procedure{extent, function.getName()}) : std::nullopt;
  }

  std::vector<SourceFrame> source_at(Address address) override {
    std::vector<SourceFrame> places;
    const auto function = function_at(address);
    if (!function) return places;
    if (const auto inlined = function->findInlineFramesByVA(address)) {
      while (const auto frame = inlined->getNext()) {
        // LLVM cannot name a function that was inlined from another module, and must not be asked to.
        const auto foreign = foreign_inlinees_.find(frame->getSymIndexId());
        places.push_back(place(foreign != foreign_inlinees_.end() ? foreign->second : frame->getName(),
                               frame->findInlineeLinesByVA(address, 1)));
        places.back().inlined = true;
      }
    }
    places.push_back(place(function->getName(), session_->findLineNumbersByAddress(address, 1)));
    return places;
  }

  std::vector<FrameData> frame_data() override {
    std::vector<FrameData> records;
    const pdb::DbiStream& stream = checked(file().getPDBDbiStream());
    const auto extent = [&](Address start, std::uint64_t size) {
      return Range{image_base_ + start, image_base_ + start + size};
    };
    for (const llvm::object::FpoData& old : stream.getOldFpoRecords()) {
      // FPO_DATA's fUseBP (PE/COFF specification, "Debug Type").
      constexpr unsigned uses_ebp = 1 << 12;
      const bool has_frame_pointer = old.getFP() == llvm::object::frame_type::NonFpo;
      records.push_back({extent(old.Offset, old.Size), 4U * old.NumParams, 4U * old.getNumSavedRegs(),
                         4 * old.NumLocals, has_frame_pointer ? "$eip $ebp 4 + ^ = $esp $ebp 8 + = $ebp $ebp ^ =" : "",
                         (old.Attributes & uses_ebp) != 0});
    }
    if (!stream.hasNewFpoRecords()) return records;
    const pdb::PDBStringTable& strings = checked(file().getStringTable());
    for (const codeview::FrameData& data : stream.getNewFpoRecords()) {
      records.push_back({extent(data.RvaStart, data.CodeSize), data.ParamsSize, data.SavedRegsSize, data.LocalSize,
                         checked(strings.getStringForID(data.FrameFunc))});
    }
    return records;
  }

 private:
  pdb::PDBFile& file() { return native().getPDBFile(); }
  pdb::NativeSession& native() { return static_cast<pdb::NativeSession&>(*session_); }

  std::unique_ptr<pdb::PDBSymbol> function_at(Address address) {
    // LLVM builds its module map during the first lookup. A lookup of data does that without reading a module's
    // records.
    session_->findSymbolByAddress(address, pdb::PDB_SymType::Data);
    std::uint16_t module = 0;
    if (!native().moduleIndexForVA(address, module)) return nullptr;
    if (!sound_modules_.contains(module)) {
      with_context("its PDB", [&] {
        check_pdb_module(native(), module);
        foreign_inlinees_.merge(name_foreign_inlinees(native(), module));
      });
      sound_modules_.insert(module);
    }
    return session_->findSymbolByAddress(address, pdb::PDB_SymType::Function);
  }

  SourceFrame place(std::string function, const std::unique_ptr<pdb::IPDBEnumLineNumbers>& lines) {
    SourceFrame found{std::move(function)};
    const auto line = lines ? lines->getNext() : nullptr;
    if (!line) return found;
    if (const auto source = session_->getSourceFileById(line->getSourceFileId())) found.file = source->getFileName();
    // Code without a source line has one of CodeView's two reserved line numbers, 0xf00f00 and 0xfeefee.
    constexpr std::uint32_t first_reserved_line = 0xf00f00;
    if (line->getLineNumber() < first_reserved_line) found.line = static_cast<int>(line->getLineNumber());
    return found;
  }

  std::unique_ptr<pdb::IPDBSession> session_;
  Address image_base_;
  std::set<std::uint16_t> sound_modules_;
  std::map<std::uint32_t, std::string> foreign_inlinees_;
};

}  // namespace

std::unique_ptr<PdbFile> PdbFile::open(const std::string& path, Address image_base) {
  throw_on_fatal_errors();
  std::unique_ptr<pdb::IPDBSession> session;
  check(pdb::NativeSession::createFromPdbPath(path, session));
  return std::make_unique<NativePdb>(std::move(session), image_base);
}

}  // namespace inquest
